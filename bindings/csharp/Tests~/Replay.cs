// Makes the calls of a record, and fails unless every answer has the same bytes. tests/suite/server/bindings.rs gives the format.
//
// Usage: Replay RECORD [REPEATS]. With REPEATS, it prints the microseconds that some calls take.

using System.Diagnostics;
using System.Globalization;
using System.Text;
using Footpath;

using var navigator = new Navigator();
using var actor = new Actor(navigator);
using var record = new BinaryReader(File.OpenRead(args[0]));
int repeats = args.Length > 1 ? int.Parse(args[1], CultureInfo.InvariantCulture) : 0;
var times = new SortedDictionary<string, List<double>> { ["MoveAlong"] = [], ["Route"] = [], ["Steer"] = [] };
var (calls, wrong) = (0, 0);
byte[] Sized() => record.ReadBytes(record.ReadInt32());
for (; record.BaseStream.Position < record.BaseStream.Length; calls++)
{
    var (method, request, code, expected) = (Encoding.UTF8.GetString(Sized()), Sized(), record.ReadInt32(), Sized());
    if (!Attempt(() => method == "Actor" ? actor.Call(request) : navigator.Call(method, request)).SequenceEqual(expected))
    {
        Console.WriteLine($"Call {calls}, a {method}, has another answer.");
        wrong++;
    }
    if (repeats > 0 && code == 0 && times.TryGetValue(method, out var samples))
    {
        long started = Stopwatch.GetTimestamp();
        for (int repeat = 0; repeat < repeats; repeat++)
        {
            navigator.Call(method, request);
        }
        samples.Add(Stopwatch.GetElapsedTime(started).TotalMicroseconds / repeats);
    }
}

Check(navigator.CallJson("ListScenes", "{}").Contains("\"surfaces\""), "JSON is answered");
Check(Thrown<FootpathException>(() => navigator.CallJson("GetScene", """{"scene": "é: x"}""")) is { Code: 5, Reason: "SCENE_NOT_FOUND" } failure
    && failure.Message.StartsWith("scene: there is no scene \"é: x\"", StringComparison.Ordinal), "a failure in JSON is thrown whole");
Check(Thrown<ArgumentException>(() => navigator.Call("Route\0x", [])) != null, "a zero in a name is refused");
using var remote = new Actor(null);
remote.CallJson("""{"start": {"position": {}}}""");
Check(remote.CallJson("""{"walk": {"goal": {"x": 9}}}""").Contains("\"ticket\""), "an actor without a navigator asks the game");
navigator.Dispose();
Check(Thrown<ObjectDisposedException>(() => actor.CallJson("""{"update": 1}""")) != null, "a freed navigator is not used");

Console.WriteLine(repeats > 0
    ? $"| C# | {string.Join(" | ", times.Values.Select(samples => $"{samples.Average():F1}"))} |"
    : $"C#: {calls} calls, of which {wrong} differ.");
return wrong == 0 && calls > 0 ? 0 : 1;

// Returns the answer, or the Failure message that the exception was made from.
static byte[] Attempt(Func<byte[]> call)
{
    try
    {
        return call();
    }
    catch (FootpathException failure)
    {
        using var bytes = new MemoryStream();
        using var writer = new BinaryWriter(bytes);
        writer.Write([0x08, (byte)failure.Code, 0x12]);
        writer.Write(failure.Reason);
        writer.Write((byte)0x1a);
        writer.Write(failure.Message);
        return bytes.ToArray();
    }
}

static T? Thrown<T>(Action action) where T : Exception
{
    try
    {
        action();
        return null;
    }
    catch (T exception)
    {
        return exception;
    }
}

static void Check(bool holds, string what)
{
    if (!holds)
    {
        throw new InvalidOperationException($"It is not so that {what}.");
    }
}
