package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LookupsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @Test
    void askingForAPartOfATableChangesNoResult() throws Exception {
        try (LookupsGenerator generator = new LookupsGenerator()) {
            assertThat(generator.search(0, 60)).isEmpty();
            assertThat(generator.narrowed).isGreaterThan(8);
        }
    }

    @Test
    void joinDoesNotChangeWhichRowsADistinctOnPicks() throws Exception {
        SHOP.write("b.csv", "g,id\n1,1\n1,3\n2,2\n2,4\n");
        SHOP.write("k.csv", "n\n1\n2\n");

        // The slow subquery lets the join learn its keys before b is scanned.
        SHOP.load("""
        sources: {b: {file: b.csv, columns: {g: integer, id: integer}}, k: {file: k.csv, columns: {n: integer}}}
        targets:
          - file: out.csv
            sql: >
              SELECT k.n, x.id FROM k JOIN (SELECT DISTINCT ON (g) g, id FROM b
              LEFT JOIN (SELECT CAST(max(hash(r) %% 1000000) AS integer) AS c FROM range(5000000) t (r)) ON c = g
              ORDER BY g, id DESC) x ON x.id = k.n
        """).succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("n,id\n");
    }

    @Test
    void keysOfOneLookupComeFromAnother() throws Exception {
        SHOP.use(Postgres.shared().newDatabase())
                .execute(
                        "CREATE TABLE towns AS SELECT 'T' || n AS code, 'town ' || n AS name FROM generate_series(1,"
                                + " 20000) n",
                        "CREATE TABLE customers AS SELECT n AS id, CAST('NaN' AS numeric(9)) AS unread, 'T' || (n + 1)"
                                + " AS town FROM generate_series(1, 20000) n");
        SHOP.write("orders.csv", "customer\n007\n30000\n7\n");

        Workshop.Load load = SHOP.load("""
            sources:
                  towns: {connection: db, table: towns}
                  customers: {connection: db, table: customers}
                  orders: {file: orders.csv}
            steps: {placed: "SELECT o.*, c.town FROM orders o LEFT JOIN customers c ON c.id = o.customer"}
            targets:
                  - {file: out.csv, sql: "SELECT customer, name FROM placed LEFT JOIN towns ON code = town ORDER BY 1"}
            """).succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("customer,name\n007,town 8\n30000,\n7,town 8\n");
        assertThat(List.of(load.rowsRead("customers"), load.rowsRead("towns"))).containsExactly(1L, 1L);
        assertThat(load.log()).contains("Source customers: asking for 2 of its 3 columns, and only for the rows");
    }
}
