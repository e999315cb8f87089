"""A local judge for the cited-answer contest."""

from wilkins.qa.judge.recording import Recording
from wilkins.qa.judge.report import CaseResult, Report, Totals
from wilkins.qa.judge.run import JudgeRules, judge_entry

__all__ = ["CaseResult", "JudgeRules", "Recording", "Report", "Totals", "judge_entry"]
