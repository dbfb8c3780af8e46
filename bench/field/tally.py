"""What is counted, and the table of it."""

from dataclasses import astuple, dataclass

HEAD = [
    "Done",
    "Actions",
    "Calls",
    "Bytes",
    "In replies",
    "In looks",
    "False refusals",
    "Wrong actions",
    "Replayed",
    "Weak locators",
]


@dataclass
class Tally:
    journeys: int = 0
    done: int = 0
    actions: int = 0
    calls: int = 0
    reply_bytes: int = 0
    look_bytes: int = 0
    false_refusals: int = 0
    wrong_actions: int = 0
    replays: int = 0
    replays_passed: int = 0
    weak_locators: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def cells(self) -> list[str]:
        sizes = [self.reply_bytes + self.look_bytes, self.reply_bytes, self.look_bytes]
        counts = [self.actions, self.calls, *sizes, self.false_refusals, self.wrong_actions]
        replays = [f"{self.replays_passed}/{self.replays}", str(self.weak_locators)]
        return [
            f"{self.done}/{self.journeys}",
            *(f"{one:,}" for one in counts),
            *(replays if self.replays else "––"),
        ]


def print_table(title: str, rows: dict[str, Tally]) -> None:
    print(f"\n| {title} | {' | '.join(HEAD)} |\n|---|{'--:|' * len(HEAD)}")
    for name, tally in {**rows, "Total": sum(rows.values(), Tally())}.items():
        print(f"| {name} | {' | '.join(tally.cells())} |", flush=True)
