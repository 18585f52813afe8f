package dev.pawl.session.realtime;

import io.debezium.connector.postgresql.PostgresValueConverter;
import io.debezium.connector.postgresql.UnchangedToastedReplicationMessageColumn;
import io.debezium.data.SpecialValueDecimal;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGmoney;

/**
 * Has Debezium give every PostgreSQL value as text that PostgreSQL would read back. Its own forms round intervals, drop
 * types that it does not know, and put zeros where a delete names no value. Public because Debezium makes it by name.
 */
public final class PostgresValues implements CustomConverter<SchemaBuilder, RelationalColumn> {
    /** For a large value that an update left alone, and so did not log. No real value holds a NUL. */
    static final String UNCHANGED = "\0unchanged";

    private static final Map<Object, String> INFINITE = Map.of(
            PostgresValueConverter.POSITIVE_INFINITY_INSTANT, "infinity",
            PostgresValueConverter.NEGATIVE_INFINITY_INSTANT, "-infinity",
            PostgresValueConverter.POSITIVE_INFINITY_OFFSET_DATE_TIME, "infinity",
            PostgresValueConverter.NEGATIVE_INFINITY_OFFSET_DATE_TIME, "-infinity",
            PostgresValueConverter.POSITIVE_INFINITY_LOCAL_DATE, "infinity",
            PostgresValueConverter.NEGATIVE_INFINITY_LOCAL_DATE, "-infinity");

    // By class and not by the column's type, which for a domain does not say what Debezium will make of it.
    private static final Map<Class<?>, Function<Object, String>> SPELLINGS = Map.of(
            byte[].class, bytes -> Changes.hex((byte[]) bytes),
            SpecialValueDecimal.class, number -> decimal((SpecialValueDecimal) number),
            BigDecimal.class, number -> ((BigDecimal) number).toPlainString(),
            PGmoney.class, money -> BigDecimal.valueOf(((PGmoney) money).val).toPlainString(),
            Instant.class, time -> moment(time, LocalDateTime.ofInstant((Instant) time, ZoneOffset.UTC)),
            OffsetDateTime.class, time -> moment(time, time),
            LocalDate.class, date -> moment(date, date));

    @Override
    public void configure(Properties properties) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        registration.register(SchemaBuilder.string().optional(), PostgresValues::text);
    }

    private static @Nullable String text(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        if (UnchangedToastedReplicationMessageColumn.isUnchangedToastedValue(value)) {
            return UNCHANGED;
        }
        return SPELLINGS.getOrDefault(value.getClass(), Object::toString).apply(value);
    }

    private static String decimal(SpecialValueDecimal number) {
        return number.getDecimalValue()
                .map(BigDecimal::toPlainString)
                .orElseGet(() -> Double.toString(number.toDouble()));
    }

    private static String moment(Object value, Object spelled) {
        String infinite = INFINITE.get(value);
        return infinite != null ? infinite : spelled.toString();
    }
}
