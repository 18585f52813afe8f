package dev.pawl.connectors.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.postgresql.util.ByteConverter;

class PostgresBinaryTest {
    @Property(seed = "1", tries = 5000)
    void numericMeansTheSameToPawlAndToTheDriver(@ForAll long unscaled, @ForAll @IntRange(max = 24) int scale) {
        BigDecimal number = BigDecimal.valueOf(unscaled, scale);
        Column column = new Column(DataType.decimal(38, scale), 2);
        column.addDecimal(number);
        PostgresRows rows = new PostgresRows();
        int size = rows.encode(new Batch(List.of(), List.of(column), 1, Batch.Origin.counted("", 0, 1)));
        assertThat(ByteBuffer.wrap(rows.bytes()).getInt(2)).isEqualTo(size - 6);
        assertThat((BigDecimal) ByteConverter.numeric(rows.bytes(), 6, size - 6))
                .isEqualByComparingTo(number);

        byte[] sent = ByteConverter.numeric(number);
        PostgresBinary.read(ByteBuffer.wrap(sent), 0, sent.length, column);
        assertThat(column.decimal(1)).isEqualTo(number);
    }
}
