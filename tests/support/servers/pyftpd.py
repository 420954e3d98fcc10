"""pyftpdlib as a program, modern or with the habits of old servers.

Usage: pyftpd.py modern|tls|old|ancient DIRECTORY CERTIFICATE PASSWORD PORT...
"""

import os
import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.servers import FTPServer


def without(*commands):
    return {name: rule for name, rule in FTPHandler.proto_cmds.items() if name not in commands}


class Old(FTPHandler):
    proto_cmds = without("MLSD", "MLST", "EPSV")
    # Stands for an address behind the partner's NAT: nothing listens there.
    masquerade_address = "127.0.0.3"

    def ftp_LIST(self, path):
        return super().ftp_LIST(path) if os.listdir(path) else self.respond("550 No files found.")


class Ancient(FTPHandler):
    proto_cmds = without("MLSD", "MLST", "MDTM", "SIZE", "REST", "FEAT", "OPTS")


class Tls(TLS_FTPHandler):
    tls_control_required = tls_data_required = True


def main(kind, directory, certificate, password, port, *passive):
    handler = {"modern": FTPHandler, "tls": Tls, "old": Old, "ancient": Ancient}[kind]
    handler.certfile = certificate
    handler.authorizer = DummyAuthorizer()
    handler.authorizer.add_user("partner", password, directory, perm="elrdfm")
    handler.passive_ports = [int(number) for number in passive]
    handler.auth_failed_timeout = 0.01
    handler.unicode_errors = "surrogateescape"
    FTPServer(("127.0.0.1", int(port)), handler).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
