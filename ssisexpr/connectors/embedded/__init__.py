"""The embedded database as an INPUT and an OUTPUT: `tsql:///FILE#Database.schema.table`."""
