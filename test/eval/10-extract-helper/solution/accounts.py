def clean_email(email):
    email = email.strip().lower()
    if '@' not in email:
        raise ValueError('not an email address')
    return email


def sign_up(email):
    return ('created', clean_email(email))


def invite(email):
    return ('invited', clean_email(email))
