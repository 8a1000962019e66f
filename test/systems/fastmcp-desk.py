"""A help desk. While the file that it is given exists, it acknowledges writes and stores nothing."""
import json
import os
import sys

from fastmcp import FastMCP
from pydantic import BaseModel

mcp = FastMCP("desk")


class Ticket(BaseModel):
    id: int
    title: str
    color: str = "ffffff"
    tags: list[str] = []


tickets = {1: Ticket(id=1, title="First")}
notes = []


def stores():
    return not os.path.exists(sys.argv[1])


@mcp.tool
def get_ticket(id: int) -> Ticket:
    if id not in tickets:
        raise ValueError(f"Ticket {id} not found")
    return tickets[id]


@mcp.tool
def create_ticket(title: str) -> Ticket:
    ticket = Ticket(id=len(tickets) + 1, title=title)
    if stores():
        tickets[ticket.id] = ticket
    return ticket


@mcp.tool
def update_ticket(id: int, title: str | None = None, color: str | None = None, tags: list[str] | None = None) -> str:
    changes = {"title": title, "color": color and color.lstrip("#"), "tags": tags}
    if stores():
        tickets[id] = tickets[id].model_copy(update={k: v for k, v in changes.items() if v is not None})
    return "done"


@mcp.tool
def list_notes(ticket_id: int) -> str:
    return json.dumps([note for note in notes if note["ticket_id"] == ticket_id])


@mcp.tool
def add_note(ticket_id: int, text: str) -> None:
    if stores():
        notes.append({"id": len(notes) + 1, "ticket_id": ticket_id, "text": text})


mcp.run(show_banner=False)
