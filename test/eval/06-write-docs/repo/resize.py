import argparse

parser = argparse.ArgumentParser(description='Resize an image.')
parser.add_argument('--width', type=int, default=640)
parser.add_argument('--quality', type=int, default=85)
parser.add_argument('--format', default='webp')
print(parser.parse_args())
