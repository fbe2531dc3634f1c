"""The real Keystone on SQLite, with the user, password and project `admin`: `keystone_server.py DIRECTORY PORT`.

It runs on the system's Python, which has Debian's python3-keystone.
"""

import base64
import os
import subprocess
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

from keystone.server.wsgi import initialize_public_application

SETTINGS = """
[database]
connection = sqlite:///{directory}/keystone.db
sqlite_synchronous = false
[identity]
password_hash_rounds = 4
[fernet_tokens]
key_repository = {directory}/keys
[fernet_receipts]
key_repository = {directory}/keys
[credential]
key_repository = {directory}/keys
"""


def main(directory, port):
    settings = directory / "keystone.conf"
    settings.write_text(SETTINGS.format(directory=directory))
    (directory / "keys").mkdir(0o700)
    (directory / "keys/0").write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    manage = ["/usr/bin/keystone-manage", "--config-file", settings]
    subprocess.run([*manage, "db_sync"], check=True)
    endpoint = ["--bootstrap-region-id", "RegionOne", "--bootstrap-public-url", f"http://127.0.0.1:{port}/v3"]
    subprocess.run([*manage, "bootstrap", "--bootstrap-password", "admin", *endpoint], check=True)

    os.environ["OS_KEYSTONE_CONFIG_DIR"] = str(directory)
    # Keystone would parse them as its own.
    del sys.argv[1:]
    make_server("127.0.0.1", port, initialize_public_application()).serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
