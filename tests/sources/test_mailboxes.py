"""Attachments as mail programs really send them."""

import random

import pytest

from inbox_assets.errors import TransientError
from tests.support.servers.dovecot import mail
from tests.support.servers.fixtures import on

pytestmark = on("dovecot")


def collected(source):
    return [(entry.name, b"".join(source.read(entry.path))) for entry in source.list()]


def raw_mail(headers, body=b"YSxi"):
    return b"\r\n".join([b"From: a@partner.example", b"MIME-Version: 1.0", *headers, b"", body])


def test_sender_and_subject_choose_the_mails(site, connect):
    for name, sender, subject in [
        ("address", "Ayşe <Reports@Partner.example>", "Günlük sipariş"),
        ("domain", "anyone@branch.example", "FW: günlük"),
        ("other subject", "reports@partner.example", "Invoice"),
        ("longer domain", "reports@partner.example.test", "Günlük"),
        ("display name", '"reports@partner.example" <x@other.example>', "Günlük"),
    ]:
        site.send(mail({name: b"1"}, sender, subject))
    source = connect(sender=["reports@partner.example", "@branch.example"], subject="günlük")
    assert [entry.name for entry in source.list()] == ["address", "domain"]


def test_one_name_in_two_mails_is_two_files(site, connect):
    site.put("orders.csv", b"1")
    site.put("orders.csv", b"2")
    assert collected(connect()) == [("orders.csv", b"1"), ("orders.csv", b"2")]


def test_no_mail_is_marked_as_seen(site, connect):
    site.put("orders.csv", b"1")
    assert collected(connect())
    with site.mailbox() as client:
        assert client.search(None, "UNSEEN")[1] == [b"1"]


def test_a_listing_downloads_no_attachment(site, proxy, connect):
    site.put("orders.csv", random.Random(1).randbytes(2**20))
    assert len(connect().list()) == 1
    assert proxy.sent < 20_000


def test_forwarded_files_are_found_and_a_logo_is_not(site, connect):
    outer = mail({})
    outer.add_related(b"picture", "image", "png", filename="logo.png", disposition="inline")
    outer.add_attachment(mail({"inner.csv": b"1"}))
    outer.add_attachment("ş,b\n", subtype="csv", filename="text.csv", cte="quoted-printable")
    site.send(outer)
    assert collected(connect()) == [("inner.csv", b"1"), ("text.csv", "ş,b\r\n".encode())]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (b'Content-Type: text/csv; name="=?iso-8859-9?Q?sipari=FE.csv?="', "sipariş.csv"),
        ('Content-Disposition: attachment; filename="sipariş.csv"'.encode(), "sipariş.csv"),
        (b"Content-Disposition: inline; filename*0*=utf-8''%C5%9F; filename*1=.csv", "ş.csv"),
        (b'Content-Disposition: attachment; filename="../../a.csv"', ".._.._a.csv"),
        (b"Content-Disposition: attachment", "attachment"),
    ],
)
def test_a_mail_that_is_only_its_attachment(site, connect, header, name):
    site.send(raw_mail([header, b"Content-Transfer-Encoding: base64"]))
    assert collected(connect()) == [(name, b"a,b")]


def test_a_damaged_attachment_is_never_guessed_at(site, connect):
    headers = [b"Content-Type: text/csv; name=a.csv", b"Content-Transfer-Encoding: base64"]
    site.send(raw_mail(headers, b"YS!!xiYSxi"))
    with pytest.raises(TransientError, match="damaged"):
        collected(connect())


def test_starttls(site, connect):
    site.put("orders.csv", b"1")
    assert collected(connect(port=site.ports[1], tls="explicit")) == [("orders.csv", b"1")]
