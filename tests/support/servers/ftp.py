"""FTP servers: pyftpdlib, and vsftpd, which has no MLSD and demands TLS session reuse."""

import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers.certificate import make_certificate
from tests.support.servers.process import HOST, free_ports, running
from tests.support.servers.site import PASSWORD, PASSWORD_ENV, DiskSite


def _prepare(directory, username, tls):
    ports = free_ports(16)
    served = directory / "served"
    served.mkdir()
    certificate = make_certificate(directory)
    keys = {"type": "ftp", "host": HOST, "port": ports[0], "username": username}
    keys["password_env"] = PASSWORD_ENV
    if tls:
        keys |= {"type": "ftps", "tls": tls, "ca_file": str(certificate)}
    return ports, served, certificate, lambda: DiskSite.below(served, keys, ports)


@contextmanager
def pyftpdlib(directory, program, kind="modern"):
    tls = "explicit" if kind == "tls" else None
    ports, served, certificate, new_site = _prepare(directory, "partner", tls)
    script = Path(__file__).with_name("pyftpd.py")
    # With -P, the modules beside the script do not hide those of Python.
    command = [sys.executable, "-P", script, kind, served, certificate, PASSWORD, *ports]
    with running(command, ports[0], directory):
        yield new_site


@contextmanager
def vsftpd(directory, program, tls=None):
    # The anonymous user with a list of passwords needs no account on this machine.
    ports, served, certificate, new_site = _prepare(directory, "ftp", tls)
    (directory / "passwords").write_text(PASSWORD + "\n")
    settings = f"""
        listen=YES listen_address={HOST} listen_port={ports[0]} background=NO
        pasv_min_port={ports[1]} pasv_max_port={ports[-1]}
        run_as_launching_user=YES seccomp_sandbox=NO isolate=NO isolate_network=NO
        anonymous_enable=YES anon_root={served} anon_world_readable_only=NO anon_umask=022
        secure_email_list_enable=YES email_password_file={directory}/passwords delay_failed_login=0
        write_enable=YES anon_mkdir_write_enable=YES anon_other_write_enable=YES
    """
    if tls:
        settings += f"""
            ssl_enable=YES allow_anon_ssl=YES force_anon_data_ssl=YES force_anon_logins_ssl=YES
            require_ssl_reuse=YES rsa_cert_file={certificate} ssl_ciphers=HIGH
            implicit_ssl={"YES" if tls == "implicit" else "NO"}
        """
    (directory / "vsftpd.conf").write_text("\n".join(settings.split()) + "\n")
    with running([program("vsftpd"), directory / "vsftpd.conf"], ports[0], directory):
        yield new_site
