"""A mail server on loopback that wants STARTTLS and a login, and saves each message.

smtp_sink.py PORT, in a folder that has a certificate.
"""

import itertools
import ssl
import sys
import threading
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class Saver:
    numbers = itertools.count()

    async def handle_DATA(self, _server, _session, envelope):
        Path("draft").write_bytes(envelope.content)
        Path("draft").rename(f"{next(self.numbers)}.eml")
        return "250 OK"


def check(_server, _session, _envelope, _mechanism, login):
    return AuthResult(success=tuple(login) == (b"lab", b"secret"))


tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain("fullchain.pem", "privkey.pem")
Controller(
    Saver(),
    hostname="127.0.0.1",
    port=int(sys.argv[1]),
    tls_context=tls,
    require_starttls=True,
    auth_required=True,
    authenticator=check,
).start()
threading.Event().wait()
