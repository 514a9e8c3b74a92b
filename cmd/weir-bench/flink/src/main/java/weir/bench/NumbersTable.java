package weir.bench;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;

/**
 * The connector 'numbers': a table of the numbers from 0, each with its text, to look up by number.
 * Flink stores no tables of its own. This one is a hash map on the heap, which is the best that a
 * connector to a database could do with a full cache.
 */
public final class NumbersTable implements DynamicTableSourceFactory {
  private static final ConfigOption<Long> ROWS =
      ConfigOptions.key("rows").longType().noDefaultValue();

  @Override
  public String factoryIdentifier() {
    return "numbers";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(ROWS);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new Source(FactoryUtil.createTableFactoryHelper(this, context).getOptions().get(ROWS));
  }

  private record Source(long rows) implements LookupTableSource {
    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
      return LookupFunctionProvider.of(new Lookup(rows));
    }

    @Override
    public DynamicTableSource copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "numbers";
    }
  }

  /** Public, since the code that Flink generates calls it. */
  public static final class Lookup extends LookupFunction {
    private static final long serialVersionUID = 1;

    private final long rows;
    private transient Map<Long, List<RowData>> byNumber;

    Lookup(long rows) {
      this.rows = rows;
    }

    @Override
    public void open(FunctionContext context) {
      byNumber = new HashMap<>();
      for (long n = 0; n < rows; n++) {
        byNumber.put(n, List.of(GenericRowData.of(n, StringData.fromString(Long.toString(n)))));
      }
    }

    @Override
    public Collection<RowData> lookup(RowData key) {
      return byNumber.getOrDefault(key.getLong(0), List.of());
    }
  }
}
