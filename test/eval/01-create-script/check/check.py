import sys

sys.path.insert(0, '.')
import subprocess

assert subprocess.check_output([sys.executable, 'hello.py'], text=True).strip() == 'Hello, world'
