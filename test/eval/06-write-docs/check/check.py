import sys

sys.path.insert(0, '.')
text = open('README.md').read()
for word in ('--width', '640', '--quality', '85', '--format', 'webp'):
    assert word in text, word
assert 'add_argument' not in text, 'the source is not documentation'
