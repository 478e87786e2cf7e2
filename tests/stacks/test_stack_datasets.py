"""What is made from a stack's pictures goes with it, unless the user chose to keep it."""

import paper
from helpers import TINY, Server, registry_at
from numerant_training.evaluation.reference_samples import ReferenceSamples
from stacking import read, submit


def test_deleting_a_stack_erases_the_data_sets_that_nobody_named_or_kept(home):
    rows = [list("1234"), list("5678"), list("9012"), list("3456")]
    with Server(home) as server:
        url, other = (submit(server, {"table.png": paper.file_of(paper.table(rows)[0])}) for _ in range(2))
        for each in (url, other):
            read(server, each)
            for cell in server.get(f"{each}/pages").json()[0]["cells"]:
                server.http.patch(f"{each}/cells/{cell['id']}", json={"text": str(int(cell["name"][-1]) % 2)})
        bodies = [None, {}, {"keep": True}, {"name": "mine"}]
        unnamed, deleted, kept, named = (server.post(f"{url}/dataset", json=body).json()["name"] for body in bodies)
        of_other = server.post(f"{other}/dataset").json()["name"]
        server.train({**TINY, "epochs": 1, "dataset": deleted, "model": "taught", "promote": "always"})
        server.delete(f"/datasets/{deleted}")
        registry = registry_at(home)
        assert deleted in ReferenceSamples.load(registry, registry.card("taught")).rehearsal.kinds
        assert server.post(f"{url}/dataset", json={"name": deleted}).status_code == 409

        assert server.delete(url).status_code == 204

        assert server.get(f"/datasets/{unnamed}/doubts").status_code == 404
        assert [server.get(f"/datasets/{name}").status_code for name in (kept, named, of_other)] == [200] * 3
        assert not len(ReferenceSamples.load(registry, registry.card("taught")).rehearsal)
