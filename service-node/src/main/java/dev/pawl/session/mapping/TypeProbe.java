package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
    private static final Pattern ANSWER =
            Pattern.compile("(?s)'pi\\(STRUCT\\(pawl_probe_(\\d+) INTEGER\\), (.*?)\\)'\\. You might");
    private static final Pattern NAMED = Pattern.compile("(?s)(\"(?:[^\"]|\"\")*+\"|\\S+) (.*)");

    static JsonObject of(Grammar grammar, int number, List<JsonObject> operands) {
        JsonObject call = grammar.expression("pi(CAST(NULL AS STRUCT(pawl_probe_" + number + " INTEGER)))");
        return Syntax.calling(
                call,
                "pi",
                Stream.concat(Syntax.arguments(call).stream(), operands.stream().map(each -> Syntax.aliased(each, "")))
                        .toList());
    }

    static Optional<TypeProbe> answeredIn(String error) {
        Matcher answer = ANSWER.matcher(error);
        return answer.find()
                ? Optional.of(new TypeProbe(Integer.parseInt(answer.group(1)), split(answer.group(2))))
                : Optional.empty();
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
