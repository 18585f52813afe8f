package dev.pawl.session.realtime;

import dev.pawl.session.realtime.Capture.Table;
import dev.pawl.session.realtime.Changes.Shape;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;

/** Works out the columns of a table's changes: their names from the log, and their types from the table. */
final class Shapes {
    private final Capture capture;
    private final Mapper mapper;

    Shapes(Capture capture, Mapper mapper) {
        this.capture = capture;
        this.mapper = mapper;
    }

    /** For the time before a table's first change, when the mapping already needs its columns. */
    List<Shape> current() throws IOException {
        List<Shape> shapes = new ArrayList<>();
        for (Table table : capture.tables()) {
            shapes.add(new Shape(null, capture.fields(table), List.of(), new int[0], new int[0]));
        }
        return shapes;
    }

    /** A column that the table has lost since the change was made is text. */
    Shape of(int index, Schema schema) throws IOException {
        Table table = capture.tables().get(index);
        List<Field> described = capture.fields(table);
        List<Field> fields = new ArrayList<>();
        List<Function<Object, String>> spellers = new ArrayList<>();
        for (org.apache.kafka.connect.data.Field column : schema.fields()) {
            int position = Field.names(described).indexOf(column.name());
            fields.add(position < 0 ? new Field(column.name(), DataType.TEXT) : described.get(position));
            spellers.add(capture.speller(column.schema()));
        }
        List<String> identity = capture.identity(table);
        return new Shape(
                schema,
                fields,
                spellers,
                positions(fields, identity.stream()),
                positions(fields, Stream.concat(identity.stream(), mapper.keyColumns(index).stream())));
    }

    private static int[] positions(List<Field> fields, Stream<String> names) {
        return names.mapToInt(name -> Field.find(Field.names(fields), name))
                .filter(position -> position >= 0)
                .distinct()
                .toArray();
    }
}
