"""Result tables as CSV, LaTeX and a workbook."""
