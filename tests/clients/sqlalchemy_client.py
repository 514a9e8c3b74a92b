"""Uses the database at a URL through SQLAlchemy, and prints what it sees."""

import datetime as dt
import sys
from decimal import Decimal

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    __table_args__ = (sa.Index("by_city", "city", sa.desc("placed")), {"schema": "shop", "comment": "All orders"})

    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    city: Mapped[str] = mapped_column(sa.String(40), comment="Where it goes")
    amount: Mapped[Decimal | None] = mapped_column(sa.Numeric(10, 2))
    quantity: Mapped[int] = mapped_column(sa.CheckConstraint("quantity > 0"), server_default=sa.text("1"))
    placed: Mapped[dt.datetime] = mapped_column(sa.DateTime(timezone=True))
    tags: Mapped[list[str] | None] = mapped_column(postgresql.ARRAY(sa.Text))
    extra: Mapped[dict[str, int] | None] = mapped_column(postgresql.JSONB)


def write(engine: sa.Engine) -> None:
    with engine.begin() as conn:
        conn.execute(sa.schema.CreateSchema("shop"))
    for _ in range(2):  # The second finds that the table exists.
        Base.metadata.create_all(engine)
    placed = dt.datetime(2024, 2, 29, tzinfo=dt.UTC)
    with Session(engine) as session:
        session.add_all(
            Order(id=n, city=city, amount=Decimal("2.50") * n, placed=placed, tags=[city], extra={"n": n})
            for n, city in enumerate(["Oslo", "Lima", "Oslo", "Pune"])
        )
        session.commit()
        session.get_one(Order, 1).quantity += 4
        session.delete(session.get_one(Order, 3))
        session.commit()
    with engine.begin() as conn:
        conn.exec_driver_sql("CREATE VIEW shop.large AS SELECT id, placed FROM shop.orders WHERE amount > 3")
        sales = "SELECT city::text, sum(quantity) AS sold FROM shop.orders GROUP BY city"
        conn.exec_driver_sql(f"CREATE MATERIALIZED VIEW shop.sales AS {sales}")


def introspect(engine: sa.Engine) -> None:
    inspector = sa.inspect(engine)
    print(inspector.default_schema_name, [name for name in inspector.get_schema_names() if name != "weir"])
    print(inspector.get_table_names(), inspector.get_table_names("shop"), inspector.get_temp_table_names())
    print(inspector.get_view_names("shop"), inspector.get_materialized_view_names("shop"))
    print(inspector.has_table("orders"), inspector.has_table("orders", "shop"), inspector.get_sequence_names("shop"))
    print(inspector.get_view_definition("large", "shop").split()[0])
    for name in ("orders", "large", "sales"):
        for column in inspector.get_columns(name, "shop"):
            print(name, column)
        print(inspector.get_pk_constraint(name, "shop"), inspector.get_table_comment(name, "shop"))
        print(inspector.get_indexes(name, "shop"), inspector.get_foreign_keys(name, "shop"))
        print(inspector.get_unique_constraints(name, "shop"), inspector.get_check_constraints(name, "shop"))


def read(engine: sa.Engine) -> None:
    reflected = sa.MetaData()
    reflected.reflect(engine, schema="shop", views=True)
    orders, sales = reflected.tables["shop.orders"], reflected.tables["shop.sales"]
    print(sorted(reflected.tables), sa.schema.CreateTable(orders).compile(engine))
    query = sa.select(orders, sales.c.sold).join(sales, sales.c.city == orders.c.city)
    with engine.connect() as conn:
        for row in conn.execute(query.where(orders.c.extra["n"].as_integer() > 0).order_by(orders.c.id).limit(5)):
            print(row)


def main(url: str) -> None:
    engine = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"))
    write(engine)
    introspect(engine)
    read(engine)
    engine.dispose()


if __name__ == "__main__":
    main(sys.argv[1])
