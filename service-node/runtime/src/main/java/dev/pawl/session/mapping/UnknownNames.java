package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Session;
import dev.pawl.expression.Spelling;
import dev.pawl.spi.Place;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the tables, functions and types that a session's SQL names and that are not there. It needs no columns. */
final class UnknownNames {
    /** The binder knows these by itself. */
    private static final Set<String> UNLISTED = Set.of("unnest", "unlist", "if", "ifnull", "coalesce", "date");

    private final SessionSql sql;
    private final List<DefinitionFault> faults = new ArrayList<>();
    private final Set<String> relations = new TreeSet<>();
    private final Set<String> macros = new HashSet<>();

    private UnknownNames(SessionSql sql) {
        this.sql = sql;
    }

    static List<DefinitionFault> in(SessionSql sql) {
        UnknownNames names = new UnknownNames(sql);
        Session session = sql.session;
        session.sources().forEach(source -> names.relations.add(Syntax.fold(source.name())));
        for (Session.Query macro : session.macros()) {
            names.check(sql.body(macro), macro.sql().place());
            names.macros.add(Syntax.fold(macro.name().substring(0, macro.name().indexOf('('))));
        }
        for (Session.Query step : session.steps()) {
            names.check(sql.of(step.sql()), step.sql().place());
            names.relations.add(Syntax.fold(step.name()));
        }
        sql.uses().stream().skip(session.steps().size()).forEach(query -> names.check(sql.of(query), query.place()));
        return names.faults;
    }

    private void check(ParsedQuery query, Place place) {
        Map<JsonObject, JsonObject> commonTables = Syntax.commonTables(query.tree());
        for (JsonObject node : Syntax.all(query.tree())) {
            String fault = "";
            if (Syntax.is(node, "BASE_TABLE") && !commonTables.containsKey(node)) {
                fault = table(node);
            } else if (Syntax.is(node, "TABLE_FUNCTION")) {
                fault = reader(Syntax.function(Syntax.child(node, "function")));
            } else if (node.has("function_name")) {
                fault = function(Syntax.function(node));
            } else if (node.has("type_expr")) {
                fault = type(Syntax.child(node, "type_expr"));
            } else if (Syntax.isClass(node, "PARAMETER")) {
                fault = "the SQL has a placeholder, $" + Syntax.text(node, "identifier")
                        + ", that nothing fills; a parameter or variable is written $$NAME";
            }
            if (!fault.isEmpty()) {
                faults.add(DefinitionFault.error(place, fault));
            }
        }
    }

    private String table(JsonObject table) {
        String name = Syntax.name(table, "table_name");
        String schema = Syntax.name(table, "schema_name");
        if (schema.equals("recurring")) {
            // The rows so far of a WITH RECURSIVE that has a key.
            return "";
        }
        if (Set.of("", "main", "memory").contains(schema) && relations.contains(name)
                || sql.grammar.views().contains(name) && (!schema.isEmpty() || name.contains("_"))) {
            return "";
        }
        if (sql.step(name).isPresent() && !relations.contains(name)) {
            return "step " + name + " is not there yet; a step reads those before it, and a macro only sources";
        }
        String written = String.join(".", Syntax.names(Syntax.child(table, "qualified_name"), "path"));
        return "the SQL reads " + written + ", which is no source or step" + Spelling.hint(name, relations);
    }

    private static String reader(String function) {
        return function.matches("(read|parquet|sniff)_.*|glob")
                ? "a mapping reads only the session's sources, and not by " + function
                        + "; declare the file under sources"
                : "";
    }

    private String function(String name) {
        if (macros.contains(name)
                || UNLISTED.contains(name)
                || sql.grammar.functions().contains(name)) {
            return "";
        }
        if (sql.macros.names().contains(name)) {
            return "macro " + name + " is not there yet; a macro calls only those before it";
        }
        List<String> known = Stream.concat(macros.stream(), sql.grammar.functions().stream())
                .sorted()
                .toList();
        String hint = Spelling.hint(name, known);
        return "there is no function or macro " + name
                + (hint.contains("did you mean") ? hint : "; a mapping's functions are DuckDB's");
    }

    private String type(JsonObject type) {
        String name = Syntax.name(type, "type_name");
        return name.isEmpty() || sql.grammar.types().contains(name)
                ? ""
                : "there is no type " + name + Spelling.hint(name, sql.grammar.types());
    }
}
