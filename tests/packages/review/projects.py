"""Packages that several of these tests review."""

import itertools
import random
import re

from ..builder import DTS, Package

SECRET = "Tr0ub4dor"
SERVER = "Data Source=here;Initial Catalog={};Provider=SQLNCLI11.1;"


def database(package, name="Shop"):
    return package.connection(name, SERVER.format(name))


def orders(
    old=False, join=2, flow_name="Fill", join_name="Orders", total="{Qty} * {Price}", first=1
):
    """Empties a table, and then fills it from a file that is joined to a table."""
    package = Package(old, "Load")
    package.numbers = itertools.count(first + 1)
    shop = database(package)
    package.variable("Least", 5)
    empty = package.sql("Empty", "TRUNCATE TABLE dbo.Sales", shop)
    flow = package.flow(flow_name)
    package.constraint(empty, flow, "@Least > 0", 3)
    file = package.flat_file("orders.csv", ["Item", "Qty"])
    left = flow.source("Read", file, by=["Item"], Item="DT_I4", Qty="DT_I4")
    right = flow.source("Items", shop, by=["Id"], Id="DT_I4", Price="DT_I4")
    rows = flow.join(join_name, left, right, join, Qty=(0, "Qty"), Price=(1, "Price"))
    rows = flow.derive("Add", rows, Total=(total, "DT_I4"), Kind=('"sale"', "DT_WSTR,4"))
    flow.destination("Sales", rows, shop, Amount="Total", Kind="Kind", Qty="Qty")
    return package


def shuffled(package):
    """The same package, with all whose order means nothing in another."""
    for element in package.element.iter():
        is_collection = element.tag in ("components", "paths", "properties") or element.tag in (
            f"{DTS}{name}s" for name in ("Executable", "ConnectionManager", "Variable")
        )
        if is_collection:
            children = list(element)
            element[:] = random.Random(1).sample(children, len(children))[::-1]
    return package


def with_new_ids(text):
    """A real package's text, as if it had been made afresh and its boxes moved."""
    for number, old in enumerate(set(re.findall(r'DTSID="\{([-0-9A-F]{36})\}"', text))):
        text = text.replace(old, f"{number:08X}-AAAA-BBBB-CCCC-000000000000")
    text = re.sub(r'VersionBuild="\d+"', 'VersionBuild="9999"', text)
    return re.sub(r'TopLeft="[^"]*"', 'TopLeft="1,1"', text)


def with_secrets(secret=SECRET):
    """One secret in each of the places that a review shows."""
    package = Package()
    shop = package.connection("Shop", SERVER.format("Shop") + f"Password={secret}1;")
    package.connection("Ftp", "host", "FTP", ServerPassword=f"{secret}2")
    package.parameter("Pin", f"{secret}3", Sensitive=True)
    package.variable("ApiToken", f"{secret}4")
    package.variable("Plain", f"{secret}5")
    package.variable("Login", f"Pwd={secret}6", '"Server=x;Pwd=" + UPPER(@Plain)')
    sql = f"INSERT T (a) SELECT DECRYPTBYPASSPHRASE('{secret}7', b) FROM U"
    package.sql("Decrypt", sql, shop)
    package.script("Script", Arguments=f"-x {secret}8")
    flow = package.flow()
    rows = flow.source("In", shop, Id="DT_I4")
    rows = flow.derive("D", rows, Url=(f'"https://x/y?sig={secret}9"', "DT_WSTR,99"))
    flow.destination("Out", rows, shop)
    return package
