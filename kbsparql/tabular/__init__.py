"""Tables as people save them: delimited text, workbooks and Parquet. Every cell is read as text."""

from kbsparql.tabular.cities import read_city_list

__all__ = ["read_city_list"]
