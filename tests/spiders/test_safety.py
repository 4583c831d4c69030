"""The address guard, TLS, proxies, and fetching that leaves no trace."""

import asyncio
import socket
import ssl
from base64 import b64encode
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pycurl
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import AuthorityInformationAccessOID

from sitecensus.pipeline.status import Status
from sitecensus.spiders.fetch import fetch_pages
from sitecensus.spiders.guard import PrivateAddressError, Resolver, is_public, public_socket
from sitecensus.spiders.launch import crawl_sites
from tests.pipeline.html import samples
from tests.spiders.web import Reply, options, page, redirect, serve, site_row, stored_pages, tree

PEM = serialization.Encoding.PEM
PUBLIC = "93.184.216.34"
NOT_PUBLIC = """
    127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1
    192.0.0.192 168.63.129.16 :: ::1 fe80::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 2002:a00:1::
"""


def certify(name, issuer, *extensions):
    """A certificate and its key. Without an issuer it signs itself."""
    key, subject = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string(f"CN={name}"),
    )
    signer, signer_key = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(signer, subject, key.public_key(), 1, now - day, now + day)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(signer_key, hashes.SHA256()), key


def server_context(file, certificate, key):
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(PEM) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@pytest.fixture
def secure_web(tmp_path, monkeypatch):
    """Its certificate is trusted, for two names only."""
    hosts = [x509.DNSName("secure.localhost"), x509.DNSName("secure.invalid")]
    file = tmp_path / "server.pem"
    context = server_context(file, *certify("test", None, x509.SubjectAlternativeName(hosts)))
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    with serve(context) as server:
        server.sites = {"secure": tree("secure", 3), "impostor": tree("impostor", 3)}
        yield server


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1", f"64:ff9b::{PUBLIC}"])
def test_public_addresses(address):
    assert is_public(address)


def test_the_resolver_gives_out_public_addresses_only(monkeypatch):
    answers = {"inside.test": ["10.0.0.1", "::1"], "mixed.test": ["10.0.0.1", PUBLIC]}

    def stub(host, *_, **__):
        return [(0, 0, 0, "", (address, 0)) for address in answers[host]]

    monkeypatch.setattr(socket, "getaddrinfo", stub)
    resolver = Resolver(threads=1, at_once=1, is_guarded=True)
    assert asyncio.run(resolver.resolve("mixed.test")) == [PUBLIC]
    for check, host in [
        (resolver.resolve, "inside.test"),
        (resolver.refuse_private, "mixed.test"),
        (resolver.refuse_private, "wiki.internal"),
    ]:
        with pytest.raises(PrivateAddressError):
            asyncio.run(check(host))


def test_loopback_is_refused_by_default(engine, web):
    entries = [web.name("shop"), f"127.0.0.1:{web.server_port}", f"localhost:{web.server_port}"]
    summary = crawl_sites(engine, entries, options(allow_private=False))
    assert summary.statuses == {Status.PRIVATE_ADDRESS: 3}
    assert fetch_pages([web.url("shop")], options(allow_private=False)) == []
    assert not web.hits


def test_certificates_are_checked_and_other_origins_tried(engine, web, secure_web):
    web.sites = {"plain": tree("plain", 1), "www.hidden": tree("hidden", 1)}
    secure, impostor = secure_web.name("secure"), secure_web.name("impostor")
    entries = [secure, impostor, f"https://{web.name('plain')}", web.name("hidden")]
    crawl_sites(engine, entries, options())
    assert stored_pages(engine, secure)["/p2"].url == f"https://{secure}/p2"
    assert (site_row(engine, impostor).status, secure_web.paths("impostor")) == ("tls_error", [])
    assert stored_pages(engine, web.name("plain"))["/"].url == web.url("plain")
    assert stored_pages(engine, web.name("hidden"))["/"].url == web.url("www.hidden")


def test_a_missing_intermediate_is_fetched_but_never_trusted_by_itself(
    engine, web, tmp_path, monkeypatch
):
    authority = x509.BasicConstraints(ca=True, path_length=None)
    root = certify("root", None, authority)
    (tmp_path / "roots.pem").write_bytes(root[0].public_bytes(PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    honest, forged = certify("middle", root, authority), certify("forged", None, authority)
    cases = {"honest": honest, "forged": forged, "misnamed": honest}
    web.sites["ca"] = {
        f"/{label}": issuer[0].public_bytes(serialization.Encoding.DER)
        for label, issuer in cases.items()
    }
    with ExitStack() as servers:
        entries = []
        for label, issuer in cases.items():
            place = x509.UniformResourceIdentifier(web.url("ca", f"/{label}"))
            access = x509.AccessDescription(AuthorityInformationAccessOID.CA_ISSUERS, place)
            names = [x509.DNSName("honest.localhost"), x509.DNSName("forged.localhost")]
            extensions = (
                x509.AuthorityInformationAccess([access]),
                x509.SubjectAlternativeName(names),
            )
            context = server_context(tmp_path / label, *certify(label, issuer, *extensions))
            server = servers.enter_context(serve(context))
            server.sites[label] = tree(label, 3)
            entries.append(server.name(label))
        summary = crawl_sites(engine, entries, options())
    assert [site_row(engine, name).status for name in entries] == ["ok", "tls_error", "tls_error"]
    assert (summary.pages, web.paths("ca").count("/honest")) == (3, 1)


def test_the_socket_of_a_private_address_is_refused():
    target = SimpleNamespace(addr=("10.0.0.1", 80))
    assert public_socket(0, target) == pycurl.SOCKET_BAD


def test_behind_a_proxy_targets_are_still_checked(engine, web, secure_web, monkeypatch):
    """Only the proxy, which is `web`, knows these names."""
    for variable in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(variable, f"http://user:secret@127.0.0.1:{web.server_port}")
    web.tunnel_port = secure_web.server_port
    inside = f"127.0.0.1:{web.server_port}"
    web.sites = {
        "plain": tree("plain", 2),
        "sly": {"/": redirect(f"http://{inside}/")},
        "slyer": {"/": redirect(web.url("local"))},
    }
    entries = [
        "secure.invalid",
        "http://plain.invalid",
        "http://sly.invalid",
        "http://slyer.invalid",
    ]
    summary = crawl_sites(engine, [*entries, inside], options(allow_private=False))
    assert (summary.statuses, summary.pages) == ({Status.OK: 2, Status.PRIVATE_ADDRESS: 3}, 5)
    assert web.hits.keys() == {"CONNECT", "plain", "sly", "slyer"}
    credentials = f"Basic {b64encode(b'user:secret').decode()}"
    assert web.hits["CONNECT"][0].headers["Proxy-Authorization"] == credentials
    assert not any("Proxy-Authorization" in hit.headers for hit in secure_web.hits["secure"])


def test_fetching_takes_exact_pages_and_leaves_no_trace(web, tmp_path, monkeypatch, capfd):
    for variable in ("HOME", "SITECENSUS_HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    web.sites["planted"] = {
        "/robots.txt": "User-agent: *\nDisallow: /closed",
        "/a": Reply(page("a", "/linked"), headers={"Set-Cookie": "visitor=1"}),
        "/moved": redirect("/b"),
        "/b": page("b"),
        "/wall": samples.CHALLENGE,
    }
    urls = [web.url("planted", path) for path in ("/a", "/closed", "/moved", "/wall", "/dead")]
    urls[0] = urls[0].replace("//", "//user:secret@")
    fetched = fetch_pages([*urls, "file:///planted"], options())
    assert [(found.url, found.body) for found in fetched] == [
        (urls[0], page("a", "/linked")),
        (urls[2], page("b")),
    ]
    assert web.paths("planted") == ["/robots.txt", "/a", "/moved", "/b", "/wall", "/dead"]
    sent = {name for hit in web.hits["planted"] for name in hit.headers}
    assert not sent & {"Cookie", "Authorization", "Referer"}
    assert "planted" not in "".join(capfd.readouterr())
    assert not list(tmp_path.iterdir())
