import random

from savflow.state.snapshots import Snapshots


def node(number, version):
    return f"kind: filter\nname: n{number}\ninput: filter.n{number - 1}\nwhere: x > {version}\n".encode()


def test_every_snapshot_reads_back_exactly_and_the_store_stays_small(tmp_path):
    chance = random.Random(1)
    files = {f"seeknal/filters/n{number}.yml": node(number, 0) for number in range(300)}
    files["seeknal/é.py"] = bytes(range(256))
    taken = []
    for version in range(1, 201):
        number = chance.randrange(320)
        files = files | {f"seeknal/filters/n{number}.yml": node(number, version)}
        if version % 7 == 0:
            del files[chance.choice(sorted(files))]
        taken.append((Snapshots(tmp_path).take(files, "apply"), files))

    store = Snapshots(tmp_path)
    assert [(snapshot, store.files(snapshot)) for snapshot in store] == taken[::-1]
    stored = sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())
    assert stored / len(taken) < sum(map(len, files.values())) / 10


def test_the_same_files_have_the_same_id_and_are_not_listed_twice_in_a_row(tmp_path):
    store = Snapshots(tmp_path)
    first = store.take({"a": b"1", "b": b""}, "build")
    assert store.take({"b": b"", "a": b"1"}, "build") == first
    assert store.take({"a": b"", "b": b"1"}, "build").id != first.id
    assert store.take({"a": b"1", "b": b""}, "apply").id == first.id
    assert len(list(store)) == 3


def test_built_prefers_the_environment_that_is_asked_for(tmp_path):
    store = Snapshots(tmp_path)
    prod, dev = store.take({"a": b"1"}, "build", "prod"), store.take({"a": b"2"}, "build", "dev")
    store.take({"a": b"3"}, "apply")
    assert [store.find("built", env) for env in ("prod", "dev", "test")] == [prod, dev, dev]
