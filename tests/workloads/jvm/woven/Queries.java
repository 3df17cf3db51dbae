import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Prints the same rows, errors and stack traces of an H2 database at each run. */
public class Queries {
    static final String[] SQL = {
        "create table customers(id int primary key, name varchar(40) unique, city varchar(20))",
        "create table orders(id int primary key, customer int references customers,"
            + " total decimal(12, 2), weight double, placed date)",
        "insert into customers select x, 'customer ' || x, 'city ' || mod(x, 7) from system_range(0, 49)",
        "insert into orders select x, mod(x * 31, 50), x * 1.37, sqrt(x),"
            + " dateadd(day, x, date '2020-02-27') from system_range(0, 299)",
        "commit",
        "select c.city, sum(o.total), max(o.weight), min(placed) from orders o"
            + " join customers c on c.id = o.customer group by c.city order by 2 desc",
        "select id, rank() over (partition by customer order by total) from orders order by id limit 9",
        "with recursive n(i) as (select 1 union all select i * 2 from n where i < 99) select i from n",
        "select json_object('name': upper(name)) from customers where regexp_like(name, '4[0-3]')",
        "insert into customers values(7, 'twice', '')",
        "delete from customers where id = 3",
        "select 1 / (id - 5) from orders",
        "select nothing from",
        "update orders set total = 0",
        "rollback",
        "script nopasswords nosettings noversion table customers, orders",
    };

    public static void main(String[] args) throws Exception {
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:shop")) {
            db.setAutoCommit(false);
            for (String sql : SQL) {
                try (Statement statement = db.createStatement()) {
                    if (!statement.execute(sql)) continue;
                    for (ResultSet rows = statement.getResultSet(); rows.next(); System.out.println()) {
                        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                            System.out.print(rows.getString(i) + "|");
                        }
                    }
                } catch (SQLException error) {
                    error.printStackTrace(System.out);
                }
            }
        }
    }
}
