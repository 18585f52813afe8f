package dev.pawl.connectors.cobol;

import com.google.common.collect.Lists;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Lays a copybook's items out as parts of a record and columns of a row. An entry of a table has its number after its
 * name.
 */
final class RecordPlan {
    static final int MOST_BYTES = 1 << 20;

    /** @param groups the names of those that it is in, from the innermost on */
    private record Placed(Item item, List<String> groups, String suffix, int offset, Part.Value value) {}

    final Part whole;
    final CodePage page;
    private final Layout layout;
    private final Predicate<String> wantsText;
    private final List<Placed> placed = new ArrayList<>();
    private final Map<String, String> conditions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> conditioned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Deque<String> groups = new ArrayDeque<>();
    private boolean binary;
    private boolean varies;

    /** @param wantsText whether the session takes a column as something else than a number */
    RecordPlan(Item root, Layout layout, Predicate<String> wantsText) {
        this.layout = layout;
        this.wantsText = wantsText;
        this.page = new CodePage(new TextLayout(layout).charset());
        layout.get(Cobol.REDEFINES)
                .orElse(Map.of())
                .forEach((name, condition) -> conditions.put(Copybook.name(name), condition));
        this.whole = group(root, "", 0);
        for (String name : conditions.keySet()) {
            if (!conditioned.contains(name)) {
                throw new SessionException("redefines names " + name + ", but in " + root.place
                        + " no item of that name shares its bytes");
            }
        }
        if (placed.isEmpty()) {
            throw new SessionException(root.place + " has only fillers");
        }
    }

    /** A name that several items have gets those of their groups before it, as many as tell them apart. */
    List<Field> fields() {
        Map<String, List<Placed>> alike = placed.stream()
                .collect(Collectors.groupingBy(each -> name(each, 0).toUpperCase(Locale.ROOT)));
        List<Field> fields = new ArrayList<>();
        for (Placed each : placed) {
            List<Placed> others = Objects.requireNonNull(alike.get(name(each, 0).toUpperCase(Locale.ROOT)));
            int qualifiers = IntStream.rangeClosed(0, each.groups().size())
                    .filter(count -> others.stream()
                            .allMatch(other ->
                                    other == each || !name(other, count).equalsIgnoreCase(name(each, count))))
                    .findFirst()
                    .orElse(each.groups().size());
            fields.add(new Field(
                    name(each, qualifiers), each.value().reader().picture().type()));
        }
        return fields;
    }

    /** Whether it has bytes that may look like a line end. */
    boolean isBinary() {
        return binary;
    }

    /** Whether the number of some table's entries varies. */
    boolean varies() {
        return varies;
    }

    private static String name(Placed of, int qualifiers) {
        return Lists.reverse(of.groups().stream().limit(qualifiers).toList()).stream()
                        .map(group -> group + "_")
                        .collect(Collectors.joining())
                + of.item().name
                + of.suffix();
    }

    private Part group(Item group, String suffix, int offset) {
        List<Part> parts = new ArrayList<>();
        int size = 0;
        for (int first = 0, next; first < group.children.size(); first = next) {
            next = first + 1;
            while (next < group.children.size()
                    && !group.children.get(next).redefines.isEmpty()) {
                next++;
            }
            Part part = overlay(group.children.subList(first, next), suffix, offset + size);
            parts.add(part);
            size = checked(group, (long) size + part.size());
        }
        return new Part.Group(parts, size);
    }

    private Part overlay(List<Item> items, String suffix, int offset) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Item item : items) {
            // A copybook may start with an item that redefines one of the program's.
            if (!item.redefines.isEmpty() && !names.isEmpty() && !names.contains(item.redefines)) {
                throw item.fault("redefines " + item.redefines + ", which is not the item before it");
            }
            names.add(item.name.isEmpty() ? "FILLER" : item.name);
        }
        if (items.size() == 1) {
            return table(items.get(0), suffix, offset);
        }
        List<Part.View> views = new ArrayList<>();
        int before = placed.size();
        int size = 0;
        for (Item item : items) {
            int from = placed.size();
            Part part = table(item, suffix, offset);
            size = Math.max(size, part.size());
            conditioned.add(item.name);
            if (placed.size() > from) {
                views.add(new Part.View(
                        item.name.isEmpty() ? "the filler at " + item.place : item.name,
                        part,
                        from,
                        placed.size(),
                        condition(item, before, suffix)));
            }
        }
        return views.isEmpty() ? new Part.Filler(size) : new Part.Overlay(views, size);
    }

    /** A field before the shared bytes has been read. One within the item itself is read for the purpose. */
    private @Nullable Predicate<Part.Reading> condition(Item item, int before, String suffix) {
        String written = conditions.get(item.name);
        if (written == null) {
            return null;
        }
        String[] sides = written.split("=", 2);
        if (sides.length < 2) {
            throw item.fault("has the condition " + written
                    + " in redefines; write it as FIELD = VALUE, or FIELD = VALUE, VALUE");
        }
        Placed field = find(List.of(Copybook.name(sides[0].strip())), suffix)
                .orElseThrow(() -> item.fault("depends on " + sides[0].strip() + ", which is no field before its end"));
        int offset = field.offset();
        if (field.value().column() >= before && varies) {
            throw item.fault("depends on a field whose place varies");
        }
        Column wanted = new Column(field.value().reader().picture().type(), 1);
        for (String value : sides[1].split(",", -1)) {
            try {
                ValueReader.PLAIN.read(
                        value.strip().replaceAll("^['\"]|['\"]$", "").stripTrailing(), wanted);
            } catch (BadValue e) {
                throw item.fault("has a condition in which " + e.about(field.item().name, value));
            }
        }
        Set<String> texts = IntStream.range(0, wanted.size())
                .mapToObj(row -> text(wanted, row))
                .collect(Collectors.toSet());
        if (field.value().column() < before) {
            return record ->
                    texts.contains(text(record.rows.column(field.value().column()), record.rows.size()));
        }
        return record -> {
            try {
                wanted.truncate(0);
                if (offset + field.value().size() > record.length) {
                    return false;
                }
                field.value().reader().read(record.bytes, record.start + offset, false, wanted);
                return texts.contains(text(wanted, 0));
            } catch (BadValue other) {
                return false;
            }
        };
    }

    private static String text(Column column, int row) {
        return column.isNull(row) ? "" : ValueWriter.PLAIN.text(column, row);
    }

    private Part table(Item item, String suffix, int offset) {
        if (item.most == 0) {
            return single(item, suffix, offset);
        }
        Optional<Placed> count = item.dependsOn.isEmpty()
                ? Optional.empty()
                : Optional.of(find(item.dependsOn, suffix)
                        .filter(each -> each.value().reader().picture().type().scale() == 0
                                && each.value().reader().picture().digits() > 0)
                        .orElseThrow(() -> item.fault("depends on " + item.dependsOn.get(0)
                                + ", which is no whole number before it in the record")));
        List<Part> entries = new ArrayList<>();
        List<Integer> columns = new ArrayList<>(List.of(placed.size()));
        int size = 0;
        while (entries.size() < item.most) {
            Part entry = single(item, suffix + "_" + (entries.size() + 1), offset + size);
            entries.add(entry);
            columns.add(placed.size());
            size = checked(item, (long) size + entry.size());
        }
        varies |= count.isPresent();
        return count.isEmpty()
                ? new Part.Group(entries, size)
                : new Part.Table(
                        item.name, entries, columns, item.least, count.get().value(), size);
    }

    private Part single(Item item, String suffix, int offset) {
        if (!item.children.isEmpty()) {
            if (!item.picture.isEmpty()) {
                throw item.fault("has both a picture and items below it");
            }
            if (!item.name.isEmpty()) {
                groups.push(item.name);
            }
            Part group = group(item, suffix, offset);
            if (!item.name.isEmpty()) {
                groups.pop();
            }
            return group;
        }
        Picture stored = Picture.of(item, layout, page);
        Picture picture = wantsText.test(item.name + suffix) ? stored.asText() : stored;
        binary |= picture.isBinary();
        boolean aligned = picture.storage() == Picture.Storage.BINARY
                || picture.storage() == Picture.Storage.NATIVE_BINARY
                || picture.storage() == Picture.Storage.FLOATING;
        if (item.synchronised && aligned && offset % picture.size() != 0) {
            throw item.fault("is SYNC, and compilers differ in the slack bytes before it; write those as a"
                    + " FILLER, and remove SYNC");
        } else if (picture.size() == 0) {
            throw item.fault("takes no bytes");
        } else if (item.name.isEmpty()) {
            return new Part.Filler(picture.size());
        } else if (placed.size() == Records.MAX_FIELDS) {
            throw item.fault("takes the record past the limit of " + Records.MAX_FIELDS
                    + " columns; describe what is not needed as a FILLER");
        }
        Part.Value value = new Part.Value(
                item.name + suffix,
                placed.size(),
                new ItemReader(
                        picture,
                        page,
                        item.signLeads,
                        item.signSeparate,
                        layout.get(Cobol.BYTE_ORDER).equals(Optional.of("little")),
                        layout.get(Cobol.NULL_CHARACTER).orElse(" ").getBytes(page.charset)[0]));
        placed.add(new Placed(item, List.copyOf(groups), suffix, offset, value));
        return value;
    }

    /** The nearest field of a name, within the groups that follow it, in this entry of a table or outside it. */
    private Optional<Placed> find(List<String> reference, String suffix) {
        return Lists.reverse(placed).stream()
                .filter(each -> each.item().name.equalsIgnoreCase(reference.get(0))
                        && (suffix + "_").startsWith(each.suffix() + "_"))
                .filter(each -> reference.stream()
                        .skip(1)
                        .allMatch(group -> each.groups().stream().anyMatch(group::equalsIgnoreCase)))
                .findFirst();
    }

    private static int checked(Item item, long size) {
        if (size > MOST_BYTES) {
            throw new SessionException(item.place + ": the record is larger than the limit of 1 MiB");
        }
        return (int) size;
    }
}
