import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.exchange import Hosts
from jaxmuto.sampling.hosts import _carry
from tests.hosts import on_hosts, started


@given(st.integers(1, 5), st.lists(st.integers(0, 4), max_size=3))
def test_every_host_gets_the_sum(count, shape):
    arrays = np.random.default_rng(0).integers(99, size=(count, *shape, 1), dtype=np.int32)
    for found in on_hosts(count, lambda hosts: hosts.sum(arrays[hosts.number])):
        np.testing.assert_array_equal(found, arrays.sum(axis=0, dtype=np.int32), strict=True)


def test_each_host_gets_the_values_meant_for_it():
    def values(hosts):
        return [{"to": [to, "\udc80\n"], "from": np.full(to, hosts.number)} for to in range(3)]

    for to, found in enumerate(on_hosts(3, lambda hosts: hosts.exchange(values(hosts)))):
        assert [own["to"] for own in found] == [[to, "\udc80\n"]] * 3
        assert [own["from"].tolist() for own in found] == [[host] * to for host in range(3)]


def test_objects_are_never_sent():
    with pytest.raises(ValueError, match="allow_pickle"):
        Hosts(0, 2).gather(np.array([print]))


@pytest.mark.parametrize("calls", [0, 1, 2])
def test_one_hosts_fault_stops_all_and_leaves_them_in_step(calls):
    def work(hosts):
        with pytest.raises(InputError, match="line 7"), hosts.together(), hosts.together():
            for call in range(3):
                if (hosts.number, call) == (1, calls):
                    raise InputError("line 7")
                hosts.gather(call)
        return hosts.gather(hosts.number)

    assert [own.result() for own in started(3, work)] == [[0, 1, 2]] * 3


@given(st.lists(st.sampled_from([0, 1, 255, 256, 2049, 140_000]), min_size=4, max_size=4))
def test_messages_of_any_size_pass_in_packets(sizes):
    messages = [np.random.default_rng(size).bytes(size) for size in sizes]

    def send(hosts):
        return _carry(lambda rows: np.stack(hosts.exchange(rows)), messages[hosts.number :: 2])

    assert on_hosts(2, send) == [messages[:2], messages[2:]]
