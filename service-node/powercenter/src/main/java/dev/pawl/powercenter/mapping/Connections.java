package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.sql.UniqueNames;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The connections that a folder's sessions use. Exports hold only their names and kinds, so each becomes a stub. */
public final class Connections {
    /** @param database its kind as PowerCenter spells it; empty when the export does not say */
    record Link(String name, String database) {
        boolean is(String kind) {
            return database.toLowerCase(Locale.ROOT).contains(kind);
        }

        /** Its procedures are called with EXEC, and not with CALL. */
        boolean executes() {
            return is("sql server") || is("sybase");
        }

        boolean sortsNullsLow() {
            return is("sql server") || is("sybase") || is("mysql") || is("teradata");
        }
    }

    static final String BROKER = "broker";
    static final String FILE_SERVER = "file server";

    private final Set<String> chosen = new HashSet<>();
    private final Map<String, Link> links = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** Stands for the connection that this parameter names. */
    Link chosenBy(String parameter, String database) {
        Link link = use(parameter, database);
        chosen.add(link.name());
        return link;
    }

    Link use(String name, String database) {
        String plain = UniqueNames.plain(name);
        return links.merge(
                plain,
                new Link(plain, database),
                (known, given) -> known.database().isEmpty() ? new Link(known.name(), database) : known);
    }

    public boolean isEmpty() {
        return links.isEmpty();
    }

    public String text() {
        Map<String, Object> stubs = new LinkedHashMap<>();
        links.values()
                .forEach(link -> stubs.put(
                        link.name(),
                        YamlTree.map(
                                "chosen-by",
                                chosen.contains(link.name()) ? link.name() : null,
                                link.is(BROKER) ? "jms" : link.is(FILE_SERVER) ? "sftp" : "url",
                                url(link),
                                "user",
                                "CHANGE_ME",
                                "password-env",
                                link.name().toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "_PASSWORD",
                                "recovery-prefix",
                                link.is(BROKER) || link.is(FILE_SERVER) ? null : "PAWL_")));
        return "# Exports hold no addresses or logins: fill in each url and user.\n"
                + "# The recovery-prefix keeps Pawl's tables apart from PowerCenter's in the same database.\n"
                + (chosen.isEmpty()
                        ? ""
                        : "# For one with chosen-by, add each connection that your parameter files name.\n")
                + YamlTree.text(Map.of("connections", stubs));
    }

    /** No name under .invalid resolves, so a stub that nobody filled in reaches no machine. */
    private static String url(Link link) {
        if (link.is(BROKER) || link.is(FILE_SERVER)) {
            return link.is(BROKER) ? "tcp://change-me.invalid:61616" : "change-me.invalid";
        }
        if (link.is("oracle")) {
            return "jdbc:oracle:thin:@//change-me.invalid:1521/SERVICE";
        }
        if (link.is("sql server")) {
            return "jdbc:sqlserver://change-me.invalid:1433;databaseName=DATABASE";
        }
        String driver = link.is("db2")
                ? "db2"
                : link.is("teradata")
                        ? "teradata"
                        : link.is("netezza") ? "netezza" : link.is("mysql") ? "mariadb" : "postgresql";
        return "jdbc:" + driver + "://change-me.invalid/DATABASE";
    }
}
