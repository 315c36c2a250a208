from apps.operations.one_file.sections.base import Entry, Section, Values
from apps.operations.retention.setting import periods_of, set_retention, visible_retention
from apps.operations.retention.shapes import Periods
from apps.policies.models import Retention
from apps.policies.periods import Kept
from apps.tenants.access import Actor


class RetentionEntry(Periods, Entry):
    pass


class RetentionPeriods(Section[Retention]):
    key = "retention"
    shape = RetentionEntry
    is_single = True
    mentions = {kept.value: kept.value for kept in Kept}

    def rows(self, actor: Actor) -> list[Retention]:
        return [visible_retention(actor)]

    def describe(self, row: Retention) -> Values:
        return periods_of(row)

    def name(self, values: Values) -> str:
        return ""

    def find(self, values: Values, actor: Actor) -> list[Retention]:
        return self.rows(actor)

    def change(self, row: Retention, changes: Values, actor: Actor) -> Retention:
        return set_retention(changes, actor=actor)
