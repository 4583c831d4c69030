"""Resiliparse's main content of each HTML file under a folder, as JSON Lines."""

import json
import sys
from pathlib import Path

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

folder = Path(sys.argv[1])
for path in sorted(folder.rglob("*.html")):
    if path.is_file():
        data = path.read_bytes()
        html = bytes_to_str(data, detect_encoding(data, from_html_meta=True))
        text = extract_plain_text(html, main_content=True)
        row = {"path": path.relative_to(folder).as_posix(), "text": text}
        print(json.dumps(row, ensure_ascii=False))
