def sign_up(email):
    email = email.strip().lower()
    if '@' not in email:
        raise ValueError('not an email address')
    return ('created', email)


def invite(email):
    email = email.strip().lower()
    if '@' not in email:
        raise ValueError('not an email address')
    return ('invited', email)
