from typing import Any

from apps.operations.one_file.sections.base import Section
from apps.operations.one_file.sections.budgets import Budgets
from apps.operations.one_file.sections.inference import Providers, Routes
from apps.operations.one_file.sections.policies import Policies, Principles, Rules
from apps.operations.one_file.sections.prompts import Prompts
from apps.operations.one_file.sections.retention import RetentionPeriods
from apps.operations.one_file.sections.sources import Sources
from apps.operations.one_file.sections.surfaces import Surfaces
from apps.operations.one_file.sections.tools import Tools, ToolServers, Workflows

SECTIONS: tuple[Section[Any], ...] = (
    Surfaces(),
    Sources(),
    Providers(),
    Prompts(),
    Routes(),
    ToolServers(),
    Tools(),
    Workflows(),
    Policies(),
    Rules(),
    Principles(),
    Budgets(),
    RetentionPeriods(),
)
"""Each comes after those that it can name. Removing goes the other way."""
