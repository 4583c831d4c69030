"""What many sites at once share: an address, the resolver and the open files."""

import asyncio
import resource
import socket
from threading import Barrier

from sitecensus.spiders.guard import Resolver
from sitecensus.spiders.shared_addresses import AddressPacing
from tests.spiders.web import options, tree
from tests.webs import command


def test_one_address_gets_the_load_of_only_so_many_sites():
    pacing = AddressPacing(options(delay=1))
    waits = [pacing.take_turn("192.0.2.1", now=0) for _ in range(512)]
    assert [sum(int(wait) == second for wait in waits) for second in range(4)] == [128] * 4
    assert pacing.take_turn("192.0.2.2", now=0) == pacing.take_turn("192.0.2.1", now=4) == 0


def test_the_resolver_is_asked_only_so_many_names_at_once(monkeypatch):
    asking, most, together = set(), [], Barrier(3)

    def stub(host, *_, **__):
        asking.add(host)
        together.wait(60)
        most.append(len(asking))
        asking.remove(host)
        return [(0, 0, 0, "", ("192.0.2.1", 0))]

    async def resolve_all():
        resolver = Resolver(threads=30, at_once=3, is_guarded=False)
        await asyncio.gather(*(resolver.resolve(f"s{number}.test") for number in range(30)))

    monkeypatch.setattr(socket, "getaddrinfo", stub)
    asyncio.run(resolve_all())
    assert max(most) == 3


def test_a_low_limit_on_open_files_fails_no_site(engine, web, tmp_path):
    web.sites = {f"s{number}": tree(f"s{number}", 1) for number in range(200)}
    (listed := tmp_path / "sites.txt").write_text("\n".join(map(web.name, web.sites)))
    done = command(
        *("crawl", listed, "--delay=0", "--allow-private", "--max-pages=1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
    )
    assert "; 200 are stored" in done.stdout
