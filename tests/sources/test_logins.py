"""A fault that no retry can cure stops at once, and says how to fix it."""

import base64
import subprocess
import sys
from pathlib import Path

import paramiko
import pytest

from inbox_assets.errors import ConfigError
from tests.support.servers.fixtures import on
from tests.support.servers.process import HOST, wait_until
from tests.support.servers.site import PASSWORD_ENV
from tests.support.servers.ssh import make_key

WITH_PASSWORD = ["embedded-password", "pyftpdlib", "vsftpd-explicit", "samba", "seaweed", "dovecot"]


def refusal(source):
    with pytest.raises(ConfigError) as raised:
        source.list()
    return str(raised.value)


def follow_advice(message):
    commands = [line for line in message.splitlines() if line.startswith("  ")]
    subprocess.run(" && ".join(commands), shell=True, check=True, capture_output=True)


@on(*WITH_PASSWORD)
def test_a_wrong_password_names_its_variable_and_never_itself(site, connect, monkeypatch):
    assert connect().list() == []
    monkeypatch.setenv(PASSWORD_ENV, "not-thé-password")
    message = refusal(connect())
    assert PASSWORD_ENV in message or "secret_key_env" in message
    assert "not-th" not in message


@on(*WITH_PASSWORD)
def test_an_unset_variable_is_named(site, connect, monkeypatch):
    monkeypatch.delenv(PASSWORD_ENV)
    assert f"{PASSWORD_ENV} is not set" in refusal(connect())


@on("pyftpdlib-tls", "vsftpd-explicit", "vsftpd-implicit", "dovecot")
def test_a_certificate_that_nobody_vouches_for_is_refused(site, connect):
    assert "`source.ca_file`" in refusal(connect(ca_file=None))


@on("pyftpdlib-tls", "vsftpd-explicit")
def test_the_wrong_kind_of_tls_is_explained(site, connect):
    assert "`type: ftps`" in refusal(connect(type="ftp", tls=None, ca_file=None))
    assert "`tls: explicit`" in refusal(connect(tls="implicit"))


@on("pyftpdlib")
def test_ftps_never_falls_back_on_plain_ftp(site, connect):
    assert "does not offer TLS" in refusal(connect(type="ftps"))


@on("samba")
def test_a_wrong_share_is_named(site, connect):
    assert "`source.share`" in refusal(connect(share="typo"))


@on("seaweed")
def test_a_wrong_bucket_is_named(site, connect):
    assert "`source.bucket`" in refusal(connect(bucket="typo"))


@on("seaweed")
def test_a_missing_extra_says_what_to_install(site, connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[s3\]"'):
        connect()


@on("openssh", "embedded")
def test_an_unknown_host_key_is_refused_until_it_is_recorded(site, connect):
    message = refusal(connect(known_hosts="new hosts"))
    kind, text = Path(site.keys["known_hosts"]).read_text().split()[1:]
    assert paramiko.PKey.from_type_string(kind, base64.b64decode(text)).fingerprint in message
    follow_advice(message)
    assert connect(known_hosts="new hosts").list() == []


@on("openssh")
def test_a_changed_host_key_is_refused_until_it_is_replaced(site, connect, tmp_path, program):
    program("ssh-keygen")
    old_key = make_key(tmp_path / "old")
    (tmp_path / "hosts").write_text(f"[{HOST}]:{site.keys['port']} {old_key}\n")
    message = refusal(connect(known_hosts="hosts"))
    assert "has changed" in message
    follow_advice(message)
    assert connect(known_hosts="hosts").list() == []


@on("openssh")
def test_known_hosts_is_read_as_openssh_reads_it(site, connect, tmp_path, program):
    line = Path(site.keys["known_hosts"]).read_text()
    key, hosts = line.split(" ", 1)[1], tmp_path / "hosts"
    hosts.write_text(line)
    subprocess.run([program("ssh-keygen"), "-H", "-f", hosts], check=True, capture_output=True)
    assert connect(known_hosts="hosts").list() == []
    hosts.write_text(f"# a note\ndamaged\n127.0.0.* {make_key(tmp_path / 'old')}\n127.0.0.* {key}")
    assert connect(known_hosts="hosts").list() == []
    hosts.write_text(f"127.0.0.*,!{HOST} {key}")
    assert "is not in" in refusal(connect(known_hosts="hosts"))
    hosts.write_text(f"{line}@revoked * {key}")
    assert "revoked" in refusal(connect(known_hosts="hosts"))


@on("openssh", "embedded")
def test_a_key_that_cannot_log_in_is_explained(site, connect, tmp_path):
    (tmp_path / "stranger.pub").write_text(make_key(tmp_path / "stranger"))
    assert "refused the key" in refusal(connect(private_key="stranger"))
    assert "not the .pub file" in refusal(connect(private_key="stranger.pub"))
    assert "cannot be read" in refusal(connect(private_key="absent"))
    assert "no SSH agent" in refusal(connect(private_key=None))


@on("openssh")
def test_a_key_with_a_passphrase(site, connect, tmp_path, monkeypatch, program):
    key = tmp_path / "key"
    key.touch(0o600)
    key.write_bytes(Path(site.keys["private_key"]).read_bytes())
    lock = [program("ssh-keygen"), "-p", "-a", "1", "-N", "open sesame", "-f", key]
    subprocess.run(lock, check=True, capture_output=True)
    assert "`passphrase_env`" in refusal(connect(private_key="key"))
    monkeypatch.setenv("PHRASE", "open barley")
    assert "does not open" in refusal(connect(private_key="key", passphrase_env="PHRASE"))
    monkeypatch.setenv("PHRASE", "open sesame")
    assert connect(private_key="key", passphrase_env="PHRASE").list() == []


@on("openssh")
def test_a_key_held_by_an_agent(site, connect, monkeypatch, program):
    address = site.directory.parents[1] / "agent"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(address))
    command = [program("ssh-agent"), "-D", "-a", address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(address.exists, "the agent")
            subprocess.run([program("ssh-add"), "-q", site.keys["private_key"]], check=True)
            assert connect(private_key=None).list() == []
        finally:
            agent.terminate()
