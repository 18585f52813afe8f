package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Asks DuckDB's binder for the types of expressions wherever they stand, be it a lambda or a correlated subquery. A
 * probe is a call that no function matches, and the error lists what it was given. Of several, the binder names the
 * first whose operands it could bind, so they are answered in the order in which they depend on each other.
 *
 * @param number of the probe that was answered
 */
record TypeProbe(int number, List<String> types) {
    private static final Pattern ANSWER = Pattern.compile("(?s)'pi\\((STRUCT\\(pawl_probe_.*?)\\)'\\. You might");
    private static final Pattern NUMBER = Pattern.compile("STRUCT\\(pawl_probe_(\\d+) INTEGER\\)");
    private static final Pattern NAMED = Pattern.compile("(?s)(\"(?:[^\"]|\"\")*+\"|\\S+) (.*)");

    static JsonObject of(Grammar grammar, int number, List<JsonObject> operands) {
        JsonObject call = grammar.expression("pi(CAST(NULL AS STRUCT(pawl_probe_" + number + " INTEGER)))");
        return Syntax.calling(
                call,
                "pi",
                Stream.concat(Syntax.arguments(call).stream(), operands.stream().map(each -> Syntax.aliased(each, "")))
                        .toList());
    }

    /** A SELECT from the same tables as this one, of one probe that asks all that these do. */
    static JsonObject together(Grammar grammar, JsonObject from, JsonObject with, List<JsonObject> probes) {
        List<JsonObject> arguments = probes.stream()
                .flatMap(probe -> Syntax.arguments(probe).stream())
                .toList();
        JsonObject select = grammar.query("SELECT 1");
        select.add("select_list", Syntax.array(List.of(Syntax.calling(probes.get(0), "pi", arguments))));
        select.add("from_table", from);
        select.add("cte_map", with);
        return select;
    }

    /** None if the error is another. */
    static List<TypeProbe> answeredIn(String error) {
        Matcher answer = ANSWER.matcher(error);
        List<TypeProbe> probes = new ArrayList<>();
        for (String type : answer.find() ? split(answer.group(1)) : List.<String>of()) {
            Matcher number = NUMBER.matcher(type);
            if (number.matches()) {
                probes.add(new TypeProbe(Integer.parseInt(number.group(1)), new ArrayList<>()));
            } else {
                probes.get(probes.size() - 1).types().add(type);
            }
        }
        return probes;
    }

    /** @param name as SQL writes it */
    record Member(String name, String type) {}

    /** The columns of a whole row's type. */
    static List<Member> members(String struct) {
        return split(struct.substring("STRUCT(".length(), struct.length() - 1)).stream()
                .flatMap(member -> NAMED.matcher(member).results().limit(1))
                .map(named -> new Member(named.group(1), named.group(2)))
                .toList();
    }

    private static List<String> split(String list) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        int depth = 0;
        char quote = 0;
        for (int at = 0; at < list.length(); at++) {
            char next = list.charAt(at);
            if (quote != 0 || next == '"' || next == '\'') {
                quote = quote == 0 ? next : quote == next ? 0 : quote;
            } else if (next == ',' && depth == 0) {
                parts.add(list.substring(start, at).strip());
                start = at + 1;
            } else {
                depth += next == '(' ? 1 : next == ')' ? -1 : 0;
            }
        }
        parts.add(list.substring(start).strip());
        return parts;
    }
}
