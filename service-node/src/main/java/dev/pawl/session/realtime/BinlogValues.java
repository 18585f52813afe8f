package dev.pawl.session.realtime;

import com.google.common.primitives.Bytes;
import dev.pawl.session.rows.Moments;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Spells MariaDB's and MySQL's values as a query of the table would give them. Most come from Debezium's forms; those
 * that it would get wrong are taken raw. Public because Debezium makes it by name.
 */
public final class BinlogValues implements CustomConverter<SchemaBuilder, RelationalColumn> {
    @Override
    public void configure(Properties properties) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        String type = column.typeName().toUpperCase(Locale.ROOT);
        if (type.equals("UUID")) {
            registration.register(SchemaBuilder.string().optional(), BinlogValues::uuid);
        } else if (List.of("DATE", "DATETIME", "TIMESTAMP").contains(type)) {
            registration.register(SchemaBuilder.string().optional(), value -> moment(value, column.isOptional()));
        }
    }

    /** The log leaves out zero bytes at the end, which Debezium would put back at the start. */
    private static @Nullable String uuid(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            ByteBuffer whole = ByteBuffer.wrap(Arrays.copyOf(bytes, 2 * Long.BYTES));
            return new UUID(whole.getLong(), whole.getLong()).toString();
        }
        return value == null ? null : value.toString();
    }

    /** A zero date comes as null, and Debezium would make 1970 of it in a column that cannot be NULL. */
    private static @Nullable String moment(@Nullable Object value, boolean nullable) {
        if (value == null) {
            return nullable ? null : "0000-00-00";
        }
        return (value instanceof ZonedDateTime zoned ? zoned.toOffsetDateTime() : value).toString();
    }

    static Function<Object, String> speller(Schema column) {
        return switch (Objects.requireNonNullElse(column.name(), "")) {
            case "io.debezium.time.MicroTime" -> micros -> time((Long) micros);
            case "org.apache.kafka.connect.data.Decimal" -> number -> ((BigDecimal) number).toPlainString();
            case "io.debezium.data.Bits" -> bits -> bits(bytes(bits));
            case "io.debezium.data.geometry.Geometry", "io.debezium.data.geometry.Point" ->
                shape -> geometry((Struct) shape);
            default ->
                switch (column.type()) {
                    case BYTES -> bytes -> Changes.hex(bytes(bytes));
                    case BOOLEAN -> truth -> (Boolean) truth ? "1" : "0";
                    default -> Object::toString;
                };
        };
    }

    /** A TIME can be negative or longer than a day. Such a one is spelled so that it is refused, and not wrapped. */
    private static String time(long micros) {
        return micros >= 0 && micros < Moments.MICROS_PER_DAY
                ? LocalTime.ofNanoOfDay(micros * 1000).toString()
                : BigDecimal.valueOf(micros, 6).toPlainString() + " seconds";
    }

    private static String bits(byte[] lowestFirst) {
        byte[] highestFirst = lowestFirst.clone();
        Bytes.reverse(highestFirst);
        return new BigInteger(1, highestFirst).toString();
    }

    private static String geometry(Struct shape) {
        byte[] outline = shape.getBytes("wkb");
        return Changes.hex(ByteBuffer.allocate(Integer.BYTES + outline.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Objects.requireNonNullElse(shape.getInt32("srid"), 0))
                .put(outline)
                .array());
    }

    private static byte[] bytes(Object value) {
        if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            return bytes;
        }
        return (byte[]) value;
    }
}
