import os
import queue
from dataclasses import replace

import numpy as np
import pytest

from wordlock.app.live.link import Link, Switchboard, Ticket


@pytest.fixture
def board():
    received = queue.SimpleQueue()

    def serve(link):
        while not link.closed:
            for message in link.receive(0.05):
                received.put(message)

    switchboard = Switchboard(serve)
    yield switchboard.ticket, received
    switchboard.close()


def test_all_that_was_sent_before_finishing_arrives_in_order(board):
    ticket, received = board
    link = Link.connect(ticket)
    for number in range(50):
        link.send(np.full(20_000, number))
    link.finish()
    assert [received.get(timeout=30)[0] for _ in range(50)] == list(range(50))


def test_a_wrong_key_is_refused_and_the_right_one_still_works(board):
    ticket, received = board
    with pytest.raises(ConnectionError):
        Link.connect(replace(ticket, key="wrong"))
    with Link.connect(ticket) as link:
        link.send("hello")
        assert received.get(timeout=30) == "hello"


def test_a_saved_ticket_is_its_owners_alone(board, tmp_path):
    path = tmp_path / "runs" / "ticket.json"
    board[0].save(path)
    assert Ticket.load(path) == board[0]
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
