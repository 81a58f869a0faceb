#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Footpath
{
    /// <summary>Holds scenes and answers calls, exactly as a server does. Any number of threads may use one.</summary>
    public sealed class Navigator : IDisposable
    {
        internal Native.NavigatorHandle Handle { get; } = Native.footpath_navigator_new();

        /// <summary>Makes a call, such as "Route" or "MirrorScene", with its encoded request.</summary>
        /// <returns>The encoded response.</returns>
        /// <exception cref="FootpathException">The call failed.</exception>
        public byte[] Call(string method, ReadOnlySpan<byte> request)
        {
            byte[] name = Native.Text(method, nameof(method));
            ref byte first = ref MemoryMarshal.GetReference(request);
            return Native.Encoded(Native.footpath_call(Handle, name, ref first, (UIntPtr)request.Length, out Native.Bytes answer), answer);
        }

        /// <summary>Makes a call in the JSON that a server reads and writes.</summary>
        /// <exception cref="FootpathException">The call failed.</exception>
        public string CallJson(string method, string request)
        {
            byte[] name = Native.Text(method, nameof(method));
            return Native.Json(Native.footpath_call_json(Handle, name, Native.Text(request, nameof(request)), out Native.Bytes answer), answer);
        }

        /// <summary>Frees the scenes, once any calls that are under way have ended.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
