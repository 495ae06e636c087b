"""Which tests stay together in one process, and in what order the processes take them."""

import pytest

OWN_STACKS = ("test_upgrade.py", "test_install.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The shop's stack is started once, and late, as it costs CPU until the end. Meanwhile the other process has work."""

    def in_shop(item):
        return "shared_shop" in item.fixturenames

    items.sort(key=lambda item: (item.path.name in OWN_STACKS, in_shop(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("shop" if in_shop(item) else item.nodeid.partition("::")[0]))
