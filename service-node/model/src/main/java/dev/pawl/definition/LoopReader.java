package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what a {@code for-each} goes over, and the names that its items get. */
record LoopReader(Declarations declarations) {
    private static final Pattern INTEGER = Pattern.compile("0|-?[1-9]\\d{0,17}");
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d|(?i)\\$RunDate");

    /** @param tasks reads the tasks, once the names are open */
    ForEach read(Fields fields, String path, Function<Yaml, TaskList> tasks) {
        Yaml as = fields.require("as");
        List<String> names = as.items().stream()
                .map(each -> Declarations.name(each, each.text()))
                .toList();
        if (names.isEmpty() || names.stream().map(Names::fold).distinct().count() < names.size()) {
            as.error("as gives each item a name, such as REGION, or each of its values a name of its own");
        }
        names = names.isEmpty() ? List.of("ITEM") : names;
        Yaml in = fields.require("in");
        ForEach.Items items = in.isMap() ? found(in, names) : listed(in, names);
        List<ValueType> types = fields.list("type", each -> each.choice(ValueType.class));
        if (!types.isEmpty() && types.size() != names.size()) {
            fields.error("type needs one type for each name under as");
        }
        List<Variable> bound = new ArrayList<>();
        for (int at = 0; at < names.size(); at++) {
            ValueType type = at < types.size() ? types.get(at) : typeOf(items, in, at);
            bound.add(new Variable(names.get(at), type, null, true, false, false, false, "", as.place()));
        }
        int parallel = fields.find("parallel")
                .map(each -> each.integer(1, ForEach.MAX_ITEMS))
                .orElse(1);
        boolean stops = fields.find("on-failure")
                .map(each -> each.oneOf(List.of("stop", "continue")).equals("stop"))
                .orElse(parallel == 1);
        declarations.enter(bound);
        TaskList list = tasks.apply(fields.require("tasks"));
        declarations.leave();
        return new ForEach(items, bound, parallel, stops, list, path, path, fields.place(), ForEach.Counts.NONE);
    }

    private static ForEach.Items listed(Yaml in, List<String> names) {
        if (!in.isList()) {
            in.error("in takes a list in brackets, {files: PATTERN}, {connection: C, query: SQL} or {from: A, to: B}");
        }
        List<Argument> values = new ArrayList<>();
        for (Yaml item : in.items()) {
            if (item.items().size() != names.size()) {
                item.error("each item needs one value for each name under as");
                continue;
            }
            for (int at = 0; at < names.size(); at++) {
                values.add(new Argument(
                        names.get(at), new Template(item.items().get(at).textOrEmpty()), item.place()));
            }
        }
        return new ForEach.Listed(values);
    }

    private static ForEach.Items found(Yaml in, List<String> names) {
        return in.fields("in", fields -> {
            Yaml origin = fields.oneOf("files", "query", "from");
            if (origin.key().equals("query")) {
                return new ForEach.Rows(fields.require("connection").text(), origin.sql());
            }
            if (names.size() > 1) {
                in.error("only a list or a query gives several values for an item; give as one name");
            }
            String to = origin.key().equals("from") ? fields.require("to").text() : "";
            if (Stream.of(origin.text(), to).allMatch(INTEGER.asMatchPredicate())
                    && Long.parseLong(origin.text()) > Long.parseLong(to)) {
                in.error("from is greater than to, so the loop would have no item; a range only counts up");
            }
            return origin.key().equals("files")
                    ? new ForEach.Matches(fields.text("connection"), origin.template())
                    : new ForEach.Range(
                            new Argument(names.get(0), origin.template(), origin.place()),
                            new Argument(names.get(0), fields.require("to").template(), origin.place()),
                            fields.find("step")
                                    .map(each -> each.integer(1, 1_000_000_000))
                                    .orElse(1));
        });
    }

    /** What its values look like. */
    private ValueType typeOf(ForEach.Items items, Yaml in, int position) {
        if (items instanceof ForEach.Range range) {
            return Stream.of(range.from(), range.to()).anyMatch(this::isTime) ? ValueType.DATE : ValueType.INTEGER;
        }
        List<Yaml> values = in.isList()
                ? in.items().stream()
                        .flatMap(item -> item.items().stream().skip(position).limit(1))
                        .toList()
                : List.of();
        Predicate<Pattern> allMatch = form -> !values.isEmpty()
                && values.stream()
                        .allMatch(each -> each.isPlain()
                                && form.matcher(each.textOrEmpty()).matches());
        return allMatch.test(INTEGER) ? ValueType.INTEGER : allMatch.test(DATE) ? ValueType.DATE : ValueType.STRING;
    }

    private boolean isTime(Argument bound) {
        return DATE.matcher(bound.value().text()).matches()
                || bound.whole()
                        .flatMap(declarations::find)
                        .filter(each -> each.type().isTime())
                        .isPresent();
    }
}
