from data_tools.render_herd import Plan, render_herd


def test_a_seed_gives_the_same_herd_and_another_seed_another(tmp_path):
    def rendered(name, seed):
        render_herd(tmp_path / name, Plan(animals=2, photos=1, strangers=1, height=64, seed=seed))
        return {
            str(p.relative_to(tmp_path / name)): p.read_bytes()
            for p in (tmp_path / name).rglob("*.jpg")
        }

    first = rendered("first", 0)
    assert len(first) == len(set(first.values())) == 2 + 3 * 2
    assert rendered("again", 0) == first
    assert not set(rendered("other", 1).values()) & set(first.values())
