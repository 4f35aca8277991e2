"""Exams, the pursuit outlier score and free-viewing screening. These measure; they do not diagnose."""
