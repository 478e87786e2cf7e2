"""What one look through a whole stack shows. It is small, and does not change when a cell is corrected."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from numerant.pages.definition import Definition
from numerant.pages.recognised import RecognisedPage, Source
from numerant.pages.resolving.grouping import Outline, group_pages
from numerant.pages.resolving.layouts import Layouts, Shape
from numerant.pages.resolving.opening import Opener
from numerant.pages.resolving.repeats import Repeats
from numerant.tasks.number.columns import ColumnCell, Habits, learn_column, spread_sample, with_doubted_points

SAMPLED_PAGES = 100  # that teach the columns
SAMPLED_CELLS = 10_000


class Survey:
    def __init__(
        self,
        pages: Iterable[RecognisedPage],
        count: int,
        definition: Definition | None,
        threshold: float | None = None,
        given: Sequence[tuple[Shape, Definition]] = (),
    ) -> None:
        """`pages` come in order and one at a time. `count` is how many the stack has, read or not.

        `given` has columns for some layouts. They go by shape, since a second reading may number layouts otherwise.
        """
        self.opener = Opener(definition, threshold)
        self.layouts: dict[int, list[int]] = {}  # by page: each table's
        self.originals: dict[int, Source] = {}  # by page: the earlier one of which it is another scan
        layouts, repeats, outlines = Layouts(), Repeats(), []
        self.shapes = layouts.shapes
        sampled, turns = set((spread_sample(count, SAMPLED_PAGES) + 1).tolist()), 0.0
        cells: dict[Hashable, list[ColumnCell]] = defaultdict(list)
        for page in pages:
            number = page.source.number
            outlines.append(Outline(page.source, page.form_page, page.outcome == "blank"))
            self.layouts[number] = layouts.numbers_of(page)
            for layout in self.layouts[number]:
                if columns := next((each for shape, each in given if shape.is_like(self.shapes[layout])), None):
                    self.opener.by_layout[layout] = columns
            if original := repeats.original_of(page):
                self.originals[number] = original
            elif number in sampled and count > 1 and (turns := turns - 1) < 0:
                turns += max(1, len(page.regions) * len(sampled) / SAMPLED_CELLS)  # dense pages are taken less often
                for key, column in self.opener.columns(self.opener.open(page, self.layouts[number])):
                    cells[key] += [ColumnCell(each.candidates, row, number) for row, each in column.items()]

        fields = self.opener.definition.fields
        self.groups = group_pages(outlines, {each.page for each in fields})
        self.habits: dict[Hashable, Habits] = {}
        for key, own in cells.items():
            sample = with_doubted_points([own[at] for at in spread_sample(len(own))])
            _, self.habits[key] = learn_column(sample, of_fields=bool(fields))
