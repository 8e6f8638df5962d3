"""The public names of this package."""

from asp_policy._interview.interview import Interview
from asp_policy._interview.replaying import replay
from asp_policy._interview.results import InterviewResult, ReplayResult

__all__ = ["Interview", "InterviewResult", "ReplayResult", "replay"]
