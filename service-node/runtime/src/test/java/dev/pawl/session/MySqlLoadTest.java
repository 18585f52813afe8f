package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MySql;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long")
class MySqlLoadTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @Test
    void manyRowsAreUpsertedWhereEveryTableNeedsAPrimaryKey() throws IOException {
        TestDatabase database = SHOP.use(MySql.shared().newDatabase(), "on-connect: SET sql_require_primary_key = ON");
        database.execute(
                "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v varchar(9))", "INSERT INTO t VALUES (1, 'old')");
        SHOP.write("a.csv", "id,v", 300, row -> row + ",new");
        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, mode: upsert}]")
                .succeeds();
        assertThat(database.rows("SELECT v, count(*) FROM t GROUP BY v")).containsExactly("new|300");
    }

    @Test
    void newTableHasATextKeyOfTheDeclaredLengthOrTheLongestThatFits() throws IOException {
        TestDatabase database = SHOP.use(MySql.shared().newDatabase());
        SHOP.write("a.csv", "code,name,note\nA,one,x\nB," + "n".repeat(800) + ",y\n");
        Workshop.Load load = SHOP.load("""
                reject-limit: 1
                sources: {a: {file: a.csv, columns: {code: varchar(20)}}}
                targets: [{connection: db, table: t, create: true, mode: upsert, key: [code, name]}]
                """);
        assertThat(load.succeeds().counts()).containsExactly(2L, 1L, 1L);
        assertThat(database.rows("SELECT column_type FROM information_schema.columns WHERE table_name = 't'"
                        + " AND table_schema = database() ORDER BY ordinal_position"))
                .containsExactly("varchar(20)", "varchar(730)", "longtext");
    }
}
