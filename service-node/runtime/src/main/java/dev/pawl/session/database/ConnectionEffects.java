package dev.pawl.session.database;

import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.Routines;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** What a user's SQL leaves with its connection, and a later connection or transaction would lack. */
public final class ConnectionEffects {
    private static final Pattern SETS = Pattern.compile("(?:set\\s+(?!transaction\\b|statement\\b)|reset\\s|pragma\\s"
            + "|use\\s|attach\\s|alter\\s+session\\s|select\\s+(?:pg_catalog\\.)?(?=set_config\\b)"
            + "|exec(?:ute)?\\s+(?:sys\\.)?sp_set_session_context\\s)");
    /** After the words that make it a setting. T-SQL needs no semicolon before a further statement. */
    private static final Pattern NOT_REPEATABLE = Pattern.compile(";|\\b(?:select|from|next|insert|update|delete|merge"
            + "|truncate|create|alter|drop|exec|execute|call|current_(?:date|time\\w*)|localtime\\w*|utc_\\w+)\\b"
            + "|\\b(?!(?:set_config|concat|concat_ws|replace|cast|lower|upper)\\b)\\w+\\s*\\(");

    private static final Pattern FOR_ONE_TRANSACTION =
            Pattern.compile("^set\\s+(?:local|constraints)\\s|,\\s*(?:true|\\?)\\s*\\)");
    private static final Pattern LEAVES_VALUES =
            Pattern.compile("\\btemp(?:orary)?\\s+(?:table|view|sequence)\\b|\\binto\\s+temp(?:orary)?\\s"
                    + "|\\bpg_temp\\.|(?<!\\w)#\\w|@\\w+\\s*:=|\\binto\\s+@|\\bset_config\\b");
    private static final Pattern CALLS = Pattern.compile(
            "(?s)(?:call|exec|execute|begin|do|declare)\\b.*|\\{.*" + "|(?:select|with)\\b.*\\(.*|.*;.*");

    private static final Pattern SET_FOR_SESSION =
            Pattern.compile("(?i)\\bSET\\s+(?!LOCAL\\b|CONSTRAINTS\\b)(?:SESSION\\s+(?!AUTHORIZATION))?");
    private static final Pattern CONFIG_FOR_SESSION = Pattern.compile("(?i),\\s*false\\s*\\)");

    private final List<Query> statements;

    public ConnectionEffects(Query sql) {
        statements = sql.statements();
    }

    /** The statements that only set something, and do the same when they are run again. */
    public List<Query> settings() {
        return statements.stream().filter(ConnectionEffects::isSetting).toList();
    }

    /** Those of the settings that end with their transaction. */
    public List<Query> transactionSettings() {
        return settings().stream()
                .filter(setting -> FOR_ONE_TRANSACTION.matcher(setting.code()).find())
                .toList();
    }

    /** Whether it sets something for one transaction that cannot be set again. */
    public boolean leavesMoreInTransaction() {
        return statements.stream()
                .anyMatch(statement -> !isSetting(statement)
                        && statement.code().contains("set_config")
                        && FOR_ONE_TRANSACTION.matcher(statement.code()).find());
    }

    /** Whether it may leave something that its {@link #settings} do not bring back. */
    public boolean leavesMore(Database database) throws SQLException {
        for (Query statement : statements) {
            String code = statement.code();
            if (!isSetting(statement)
                    && (SETS.matcher(code).lookingAt()
                            || LEAVES_VALUES.matcher(code).find()
                            || (CALLS.matcher(code).matches() && callsOneThatMay(database, statement)))) {
                return true;
            }
        }
        return false;
    }

    /** For a PostgreSQL behind a pooler, which would hand a session's settings on to its other clients. */
    List<Query> confinedToTransaction() {
        return statements.stream()
                .map(statement -> {
                    if (!isSetting(statement)) {
                        return statement;
                    }
                    return statement.code().startsWith("select")
                            ? statement.replace(CONFIG_FOR_SESSION, ", true)")
                            : statement.replace(SET_FOR_SESSION, "SET LOCAL ");
                })
                .toList();
    }

    private static boolean callsOneThatMay(Database database, Query statement) throws SQLException {
        Routines routines = database.dialect().routines();
        return routines == null || routines.mayLeaveState(database.connection(), String.join(" ", statement.pieces()));
    }

    private static boolean isSetting(Query statement) {
        String code = statement.code();
        var start = SETS.matcher(code);
        return start.lookingAt()
                && !NOT_REPEATABLE.matcher(code.substring(start.end())).find();
    }
}
