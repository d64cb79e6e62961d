"""The endings of the files that ProCI opens. It imports nothing, so that the first screen need not wait."""

DELIMITED = ("csv", "tsv", "txt")
EXCEL = ("xlsx", "xlsm", "xls")
# With the name of the format that each ending has.
LABELLED = {"dta": "dta", "sav": "sav", "zsav": "sav", "por": "por", "sas7bdat": "sas7bdat", "xpt": "xport"}
TABLES = (*DELIMITED, "gz", *EXCEL, "parquet", *LABELLED)
ANALYSIS = "proci"
