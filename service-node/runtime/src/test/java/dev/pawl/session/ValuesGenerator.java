package dev.pawl.session;

import dev.pawl.session.StoredType.Store;
import dev.pawl.session.ValueCase.Twist;
import dev.pawl.session.ValueTable.Reading;
import dev.pawl.v1.Status;
import dev.pawl.wire.RejectedRow;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Copies values between columns of every type. What the target's own driver reads back must mean what the source's
 * read, or the row must be a reject. Keyed loads must end as they do when the database itself takes the rows one by
 * one.
 */
final class ValuesGenerator implements Generator<ValueCase> {
    private static final int FILLERS = 210;
    private static final int FIRST_FILLER = 1000;
    private static final List<String> OPERATIONS = List.of("upsert", "delete", "upsert", "update", "update");

    /** The causes for which a whole session may be refused. */
    private static final Pattern FAIR_REFUSAL = Pattern.compile("comes twice|38 digits");

    /** What the manual says that Pawl's types do not have. */
    private static final Pattern BEYOND_PAWL = Pattern.compile("NaN|29\\d{4}-.*|-?\\d+:.*");

    private final Workshop shop = Workshop.inThisJvm().begin();
    private final ValueStores stores = new ValueStores(shop.directory);
    long loaded;
    long rejected;
    long refused;
    private long sessions;

    ValuesGenerator() throws IOException, SQLException {}

    public static void main(String... arguments) throws Exception {
        new ValuesGenerator().campaign(arguments);
    }

    @Override
    public ValueCase make(Random random) {
        StoredType target = pick(
                random, random.nextInt(4) == 0 ? StoredType.of(pick(random, List.of(Store.values()))) : StoredType.ALL);
        if (canBeKey(target) && random.nextInt(5) == 0) {
            return keyed(random, target, pick(random, List.of("upsert", "update", "delete", "data-driven")));
        }
        List<StoredType> sources = StoredType.of(pick(random, List.of(Store.values())));
        List<StoredType> akin = sources.stream()
                .filter(source ->
                        source.family() == target.family() && source.widest().equals(target.widest()))
                .toList();
        StoredType source = pick(random, akin.isEmpty() || random.nextInt(4) == 0 ? sources : akin);
        return copy(random, random.nextInt(8) == 0 ? target : source, target);
    }

    ValueCase copy(Random random, StoredType source, StoredType target) {
        StoredType giver = source.family().isText() && !target.store().isTextFile() ? target : source;
        List<String> values = new ArrayList<>(giver.edges());
        Stream.generate(() -> giver.family().random(random)).limit(4).forEach(values::add);
        values.add(null);
        String mode = target.store().isDatabase() ? pick(random, List.of("insert", "upsert", "update")) : "insert";
        Set<Twist> twists = twists(random);
        if (!source.store().isDatabase() || !target.store().isDatabase()) {
            twists.remove(Twist.OTHER_PATH);
        }
        return new ValueCase(
                source,
                target,
                values,
                List.of(ValueStores.mode(source.store(), random), ValueStores.mode(target.store(), random)),
                pick(random, stores.currencies()),
                mode,
                twists);
    }

    ValueCase keyed(Random random, StoredType target, String mode) {
        List<String> edges = target.edges().subList(0, Math.min(target.edges().size(), 30));
        int count = mode.startsWith("up") ? 2 + random.nextInt(4) : 30;
        List<String> values = Stream.generate(() -> edges.get(random.nextInt(1 + random.nextInt(edges.size()))))
                .limit(count)
                .toList();
        Set<Twist> twists = twists(random);
        twists.remove(Twist.OTHER_PATH);
        twists.add(Twist.KEYS);
        return new ValueCase(
                StoredType.of(Store.CSV).get(0),
                target,
                mode.startsWith("up") ? values.stream().distinct().toList() : values,
                List.of("", ValueStores.mode(target.store(), random)),
                "C",
                mode,
                twists);
    }

    /** Not the types with no equality, nor those that the judge cannot look up by their text. */
    static boolean canBeKey(StoredType type) {
        return type.store().isDatabase()
                && !List.of(ValueFamily.SINGLE, ValueFamily.BOOLEAN, ValueFamily.MOMENT, ValueFamily.MEMBERS)
                        .contains(type.family())
                && !type.declared().matches("json|point|box|circle|polygon|xml|xid|year|time.*|.*(AUTO_|\\(9,2\\)).*");
    }

    @Override
    public Optional<String> fault(ValueCase tried) throws IOException, SQLException {
        shop.newDirectory();
        sessions++;
        try {
            return tried.has(Twist.KEYS) ? keyFault(tried) : copyFault(tried);
        } catch (AssertionError e) {
            return Optional.of(e.getMessage());
        }
    }

    @Override
    public List<ValueCase> simpler(ValueCase tried) {
        return tried.simpler();
    }

    @Override
    public String summary() {
        return "%d sessions loaded %d values and rejected %d; %d were refused. Currencies: %s"
                .formatted(sessions, loaded, rejected, refused, stores.currencies());
    }

    @Override
    public void close() throws IOException, SQLException {
        try (shop) {
            stores.close();
        }
    }

    private Optional<String> copyFault(ValueCase tried) throws IOException, SQLException {
        String source = end(tried, tried.source(), "s");
        String target = end(tried, tried.target(), "t");
        SortedMap<Integer, Reading> given = fill(tried);
        if (given.isEmpty()) {
            return Optional.empty();
        }
        ValueTable table = stores.table("t", tried.target());
        boolean updates = tried.mode().equals("update");
        if (tried.target().store().isDatabase()) {
            table.create();
            target += ", mode: " + tried.mode() + (tried.mode().equals("insert") ? "" : ", key: [id]");
            if (!tried.mode().equals("insert")) {
                insertIds(table, given.keySet().stream().filter(id -> updates || id % 2 == 0));
            }
        }
        Set<Integer> before = tried.target().store().isDatabase() ? table.read().keySet() : Set.of();
        Workshop.Load load = load(tried, source, target);
        Result result = load.run();
        if (result.getStatus() != Status.SUCCEEDED) {
            return refusal(result);
        }
        SortedMap<Integer, Reading> found = read(tried.target());
        Map<Integer, String> rejects = rejects(load);
        for (Map.Entry<Integer, Reading> row : given.entrySet()) {
            int id = row.getKey();
            if (rejects.containsKey(id)) {
                rejected++;
                if (found.containsKey(id) && !before.contains(id)) {
                    return Optional.of(row.getValue() + " is a reject, and was loaded too");
                }
                if (row.getValue() != null && isOrdinary(tried, row.getValue())) {
                    return Optional.of(row.getValue() + " fits, and is a reject: " + rejects.get(id));
                }
            } else if (!found.containsKey(id)) {
                return Optional.of(row.getValue() + " is neither loaded nor a reject");
            } else if (!isSame(tried, row.getValue(), found.get(id))) {
                return Optional.of(row.getValue() + " became " + found.get(id));
            } else {
                loaded += row.getValue() == null ? 0 : 1;
            }
        }
        return given.keySet().containsAll(found.keySet()) ? Optional.empty() : Optional.of("rows were made up");
    }

    /** The table {@code m} is the model, which takes the rows one by one. Keys are (id / 1000, v). */
    private Optional<String> keyFault(ValueCase tried) throws IOException, SQLException {
        String target = end(tried, tried.target(), "t") + ", key: [g, v], mode: " + tried.mode();
        ValueTable table = stores.table("t", tried.target()).create();
        ValueTable model = stores.table("m", tried.target()).create();
        String first = tried.target().edges().get(0);
        for (ValueTable each : List.of(table, model)) {
            each.insert(FIRST_FILLER, first);
            each.execute("ALTER TABLE " + each.name() + " ADD g integer DEFAULT 0");
        }
        boolean driven = tried.mode().equals("data-driven");
        List<String> operations = IntStream.range(0, tried.values().size())
                .mapToObj(id -> driven ? OPERATIONS.get(id % OPERATIONS.size()) : tried.mode())
                .toList();
        StringBuilder rows = new StringBuilder(driven ? "id,g,v,_op\n" : "id,g,v\n");
        for (int filler = 1; tried.has(Twist.MANY) && filler <= FILLERS; filler++) {
            rows.append("%d,%d,%s%s\n".formatted(-filler, filler, ValueFiles.quoted(first), driven ? ",upsert" : ""));
        }
        for (int id = 0; id < operations.size(); id++) {
            rows.append(id + ",0," + ValueFiles.quoted(tried.values().get(id)));
            rows.append(driven ? "," + operations.get(id) + "\n" : "\n");
        }
        shop.write("s.csv", rows.toString());
        Workshop.Load load = load(tried, "file: s.csv", target);
        Result result = load.run();
        if (result.getStatus() != Status.SUCCEEDED) {
            boolean isFalse = result.getError().contains("comes twice")
                    && IntStream.range(0, operations.size())
                            .allMatch(id ->
                                    replay(model, "upsert", id, tried.values().get(id), false));
            return isFalse ? Optional.of("the keys all differ, but: " + result.getError()) : refusal(result);
        }
        Map<Integer, String> rejects = rejects(load);
        rejected += rejects.size();
        for (int id = 0; id < operations.size(); id++) {
            if (!rejects.containsKey(id)
                    && !replay(model, operations.get(id), id, tried.values().get(id), driven)) {
                return Optional.of("the key <" + tried.values().get(id) + "> came twice");
            }
        }
        loaded += operations.size() - rejects.size();
        Set<Integer> found = table.read().tailMap(0).keySet();
        Set<Integer> expected = model.read().keySet();
        return found.equals(expected) ? Optional.empty() : Optional.of("rows " + found + " are left, not " + expected);
    }

    /** Says false for a row that would overwrite one of the same load, where that is not allowed. */
    private static boolean replay(ValueTable model, String operation, int id, String given, boolean mayRepeat) {
        String key = switch (model.type().family()) {
            case PADDED -> (String) ValueFamily.PADDED.meaning(given);
            // PostgreSQL does not read 1.0 as the integer that it is.
            case NUMBER -> given.replaceFirst("^(-?\\d+)\\.0+$", "$1");
            default -> given;
        };
        try {
            if (operation.equals("delete")) {
                model.change("DELETE FROM %s WHERE v = %s", key);
                return true;
            }
            int own = model.change("UPDATE %s SET id = id WHERE id < " + FIRST_FILLER + " AND v = %s", key);
            if (model.change("UPDATE %s SET id = " + id + " WHERE v = %s", key) == 0 && operation.equals("upsert")) {
                model.insert(id, key);
            }
            return mayRepeat || own == 0;
        } catch (SQLException noSuchKey) {
            return true;
        }
    }

    private Workshop.Load load(ValueCase tried, String source, String target) throws IOException {
        return shop.load(
                "sources: {s: {%s}}\ntargets: [{%s%s}]\nreject-limit: unlimited\n%s",
                source,
                target,
                tried.has(Twist.MAPPED) ? ", sql: SELECT * FROM s WHERE id IS NOT NULL" : "",
                tried.has(Twist.SHORT_TRANSACTIONS) ? "commit-interval: " + (tried.has(Twist.MANY) ? 211 : 3) : "");
    }

    /** The keys of the source {@code s} or the target {@code t}. */
    private String end(ValueCase tried, StoredType type, String name) throws SQLException {
        if (!type.store().isDatabase()) {
            return ValueFiles.keys(type.store(), name);
        }
        boolean isSource = name.equals("s");
        shop.connect(name, stores.under(type.store(), tried.settings().get(isSource ? 0 : 1), tried.currency()));
        String query = "query: \"SELECT id, v%s FROM s\"".formatted(tried.has(Twist.OTHER_PATH) ? ", x" : "");
        return "connection: " + name + ", " + (isSource ? query : "table: t");
    }

    /** Makes the source, and gives what it holds. */
    private SortedMap<Integer, Reading> fill(ValueCase tried) throws IOException, SQLException {
        Store store = tried.source().store();
        List<Integer> fillers = IntStream.range(FIRST_FILLER, FIRST_FILLER + (tried.has(Twist.MANY) ? FILLERS : 0))
                .boxed()
                .toList();
        if (store.isTextFile()) {
            SortedMap<Integer, Reading> rows = new TreeMap<>();
            for (int id = 0; id < tried.values().size(); id++) {
                String text = tried.values().get(id);
                if (ValueFiles.canHold(store, text)) {
                    rows.put(id, text == null ? null : new Reading(text, ValueFamily.TEXT));
                }
            }
            fillers.forEach(id -> rows.put(id, null));
            shop.write(ValueFiles.name(store, "s"), ValueFiles.write(store, rows));
            return rows;
        }
        ValueTable table = stores.table("s", tried.source()).create();
        for (int id = 0; id < tried.values().size(); id++) {
            table.insert(id, tried.values().get(id));
        }
        insertIds(table, fillers.stream());
        if (store == Store.PARQUET) {
            table.execute("COPY (SELECT id, v FROM s) TO '" + shop.directory.resolve("s.parquet") + "'");
        }
        return table.read();
    }

    private static void insertIds(ValueTable table, Stream<Integer> ids) throws SQLException {
        String rows = ids.map(id -> "(" + id + ")").collect(Collectors.joining(", "));
        if (!rows.isEmpty()) {
            table.execute("INSERT INTO " + table.name() + " (id) VALUES " + rows);
        }
    }

    private SortedMap<Integer, Reading> read(StoredType target) throws IOException, SQLException {
        if (target.store().isTextFile()) {
            return ValueFiles.read(target.store(), shop.read(ValueFiles.name(target.store(), "t")));
        }
        if (target.store().isDatabase()) {
            return stores.table("t", target).read();
        }
        ValueTable file = stores.table("t", StoredType.of(Store.PARQUET).get(0));
        file.execute("CREATE OR REPLACE TABLE t AS FROM '" + shop.directory.resolve("t.parquet") + "'");
        try (Statement statement = file.connection().createStatement();
                ResultSet none = statement.executeQuery("SELECT v FROM t")) {
            boolean bytes = none.getMetaData().getColumnType(1) == Types.BLOB;
            List<StoredType> types = StoredType.of(Store.PARQUET);
            return stores.table("t", types.get(bytes ? types.size() - 1 : 0)).read();
        }
    }

    /** Their reasons, by id, which is the first number in the row. */
    private static Map<Integer, String> rejects(Workshop.Load load) throws IOException {
        Map<Integer, String> reasons = new HashMap<>();
        for (RejectedRow row : load.rejects()) {
            reasons.put(Integer.valueOf(row.getRow().replaceFirst("(?s)^\\D*?(-?\\d+).*", "$1")), row.getReason());
        }
        return reasons;
    }

    private Optional<String> refusal(Result result) {
        refused++;
        return FAIR_REFUSAL.matcher(result.getError()).find()
                ? Optional.empty()
                : Optional.of(result.getStatus() + ": " + result.getError());
    }

    /** Whether a plain copy must load it: the target is of its family, and itself would take it unchanged. */
    private boolean isOrdinary(ValueCase tried, Reading given) throws SQLException {
        StoredType target = tried.target();
        boolean typical =
                given.text().equals(target.edges().get(0)) && given.family().isText();
        boolean exact = tried.source().store().isDatabase()
                && given.family() == target.family()
                && tried.source().store() != Store.SQLITE
                && target.store() != Store.SQLITE
                && (target.family() != ValueFamily.NATIVE || target.equals(tried.source()))
                && (!target.declared().equals("xid") || target.equals(tried.source()))
                && !tried.has(Twist.MAPPED)
                && !BEYOND_PAWL.matcher(given.text()).matches()
                && !(given.family() == ValueFamily.MOMENT
                        && ValueFamily.MOMENT.meaning(given.text()) instanceof String);
        // Outside strict mode, an enum stores an empty text for what is not a member.
        boolean noMember = given.text().isEmpty() && target.declared().startsWith("enum");
        if (!target.store().isDatabase() || !(typical || exact) || noMember) {
            return false;
        }
        ValueTable model = stores.table("m", target).create();
        return model.insert(0, given.text())
                && isSame(tried, given, model.read().get(0));
    }

    private boolean isSame(ValueCase tried, Reading given, Reading found) {
        return new ValueJudge(tried, stores.table("s", tried.source()), stores.table("t", tried.target()))
                .isSame(given, found);
    }

    private static Set<Twist> twists(Random random) {
        return Stream.of(Twist.values())
                .filter(twist -> twist != Twist.KEYS && random.nextInt(twist == Twist.MANY ? 2 : 3) == 0)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
