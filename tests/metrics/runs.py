"""A simulated retrieval run, and the same run in each shape that the ranking routes take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    """By query and then by item, as trec_eval's wrappers take them."""

    scores: dict[str, dict[str, float]]
    grades: dict[str, dict[str, int]]

    @classmethod
    def simulate(cls, random, n_queries=30, *, tied=False):
        """Lists of any length, with misses, and queries that have nothing relevant or retrieved."""
        scores = {}
        grades = {}
        for query in (f"q{number}" for number in range(n_queries)):
            retrieved = _ids(random, random.integers(0, 25))
            values = random.permutation(len(retrieved)) // (4 if tied else 1)
            scores[query] = dict(zip(retrieved, (values / 2 - 3).tolist(), strict=True))
            judged = _ids(random, random.integers(1, 12))
            grades[query] = {item: int(random.choice([0, 0, 1, 1, 2, 3])) for item in judged}
        return cls(scores, grades)

    def ids(self):
        return {
            "retrieved": [
                sorted(each, key=each.get, reverse=True) for each in self.scores.values()
            ],
            "relevant": [list(each) for each in self.grades.values()],
            "relevance": [list(each.values()) for each in self.grades.values()],
        }

    def joined(self):
        """The long table that an outer join makes."""
        return _table(
            (query, item, self.grades[query].get(item), scores.get(item))
            for query, scores in self.scores.items()
            for item in scores | self.grades[query]
        )

    def stacked(self):
        """The long table that has the run's rows, and the judgements' below them."""
        run = [(q, i, None, s) for q, each in self.scores.items() for i, s in each.items()]
        qrels = [(q, i, g, None) for q, each in self.grades.items() for i, g in each.items()]
        return _table(run + qrels)

    def rows(self):
        """Ragged rows, which have only what was retrieved."""
        return {
            "y_true": [[self.grades[q].get(i, 0) for i in each] for q, each in self.scores.items()],
            "y_score": [list(each.values()) for each in self.scores.values()],
        }

    def without_misses(self):
        grades = {
            query: {item: grade * (item in self.scores[query]) for item, grade in each.items()}
            for query, each in self.grades.items()
        }
        return Run(self.scores, grades)


def _ids(random, n):
    """Of several lengths, some with a long end in common."""
    numbers = random.choice(40, n, replace=False).tolist()
    return [f"d{each}" + ("", "é-section", "x" * 140)[each % 3] for each in numbers]


def _table(rows):
    columns = map(list, zip(*rows, strict=True))
    return dict(zip(("query", "item", "y_true", "y_score"), columns, strict=True))
