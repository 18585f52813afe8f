package dev.pawl.peers;

import java.io.StringReader;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.postgresql.PGConnection;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.job.JobExecution;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.ResourcelessJobRepository;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ExecutionContext;
import org.springframework.batch.infrastructure.item.ItemReader;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.batch.infrastructure.item.database.builder.JdbcBatchItemWriterBuilder;
import org.springframework.batch.infrastructure.item.database.builder.JdbcCursorItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.transform.DelimitedLineTokenizer;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Loads line items on two threads, each a job of its own over half of the rows. It keeps no restart state, and values
 * stay strings, both of which are in its favour.
 *
 * @param file a CSV file to load with a derived column; empty to copy the table {@code lineitem}
 * @param copy whether to write by COPY, and not by batched INSERT
 */
record SpringBatchLoad(String url, String file, String table, int rows, boolean copy) {
    private static final int COLUMNS = 16;
    private static final int CHUNK = 10_000;

    /** Takes the record's components, with {@code copy} or {@code insert} last. */
    public static void main(String[] arguments) {
        SpringBatchLoad load = new SpringBatchLoad(
                arguments[0], arguments[1], arguments[2], Integer.parseInt(arguments[3]), arguments[4].equals("copy"));
        List<CompletableFuture<BatchStatus>> halves = IntStream.range(0, 2)
                .mapToObj(half -> CompletableFuture.supplyAsync(() -> load.run(half), work -> new Thread(work).start()))
                .toList();
        System.exit(halves.stream().allMatch(half -> half.join() == BatchStatus.COMPLETED) ? 0 : 1);
    }

    private BatchStatus run(int half) {
        DataSource target = connection();
        JobRepository repository = new ResourcelessJobRepository();
        Step step = new StepBuilder("load", repository)
                .<String[], String[]>chunk(CHUNK)
                .transactionManager(new DataSourceTransactionManager(target))
                .reader(file.isEmpty() ? tableReader(half) : fileReader(half))
                .processor(row -> file.isEmpty() ? row : withNet(row))
                .writer(copy ? copyWriter(target) : insertWriter(target))
                .build();
        JobParameters none = new JobParameters();
        JobExecution execution =
                repository.createJobExecution(repository.createJobInstance("job", none), none, new ExecutionContext());
        try {
            new JobBuilder("job", repository).start(step).build().execute(execution);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return execution.getStatus();
    }

    private ItemReader<String[]> fileReader(int half) {
        DelimitedLineTokenizer tokenizer = new DelimitedLineTokenizer();
        return new FlatFileItemReaderBuilder<String[]>()
                .name("file")
                .resource(new FileSystemResource(file))
                .linesToSkip(1 + half * (rows / 2))
                .maxItemCount(half == 0 ? rows / 2 : rows)
                .lineMapper((line, number) -> tokenizer.tokenize(line).getValues())
                .build();
    }

    private ItemReader<String[]> tableReader(int half) {
        return new JdbcCursorItemReaderBuilder<String[]>()
                .name("table")
                .dataSource(connection())
                .connectionAutoCommit(false)
                .fetchSize(CHUNK)
                .sql("SELECT * FROM lineitem WHERE orderkey % 2 = " + half)
                .rowMapper((result, number) -> {
                    String[] row = new String[COLUMNS];
                    for (int column = 0; column < COLUMNS; column++) {
                        row[column] = result.getString(column + 1);
                    }
                    return row;
                })
                .build();
    }

    private static String[] withNet(String[] row) {
        String[] wider = Arrays.copyOf(row, COLUMNS + 1);
        wider[COLUMNS] = new BigDecimal(row[5])
                .multiply(BigDecimal.ONE.subtract(new BigDecimal(row[6])))
                .toPlainString();
        return wider;
    }

    private ItemWriter<String[]> insertWriter(DataSource target) {
        int columns = file.isEmpty() ? COLUMNS : COLUMNS + 1;
        return new JdbcBatchItemWriterBuilder<String[]>()
                .dataSource(target)
                .sql("INSERT INTO " + table + " VALUES (?" + ", ?".repeat(columns - 1) + ")")
                .assertUpdates(false)
                .itemPreparedStatementSetter((row, statement) -> {
                    for (int column = 0; column < columns; column++) {
                        statement.setString(column + 1, row[column]);
                    }
                })
                .build();
    }

    private ItemWriter<String[]> copyWriter(DataSource target) {
        return chunk -> {
            StringBuilder text = new StringBuilder();
            chunk.forEach(row -> text.append(String.join("\t", row)).append('\n'));
            DataSourceUtils.getConnection(target)
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY " + table + " FROM STDIN", new StringReader(text.toString()));
        };
    }

    private DataSource connection() {
        return new SingleConnectionDataSource(
                url + "?reWriteBatchedInserts=true&stringtype=unspecified",
                System.getenv("PGUSER"),
                System.getenv("PGPASSWORD"),
                true);
    }
}
