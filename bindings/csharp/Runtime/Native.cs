#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Footpath
{
    /// <summary>The functions of footpath.h.</summary>
    internal static class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "footpath_c";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern NavigatorHandle footpath_navigator_new();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern void footpath_navigator_free(IntPtr navigator);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern int footpath_call(
            NavigatorHandle navigator, byte[] method, ref byte request, UIntPtr length, out Bytes answer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern int footpath_call_json(NavigatorHandle navigator, byte[] method, byte[] request, out Bytes answer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern ActorHandle footpath_actor_new();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern void footpath_actor_free(IntPtr actor);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern int footpath_actor_call(
            ActorHandle actor, NavigatorHandle navigator, ref byte command, UIntPtr length, out Bytes answer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern int footpath_actor_call_json(ActorHandle actor, NavigatorHandle navigator, byte[] command, out Bytes answer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern void footpath_bytes_free(Bytes bytes);

        /// <summary>Returns a C string in UTF-8. A zero within the text would cut it short, so that is refused.</summary>
        internal static byte[] Text(string text, string name)
        {
            if ((text ?? throw new ArgumentNullException(name)).Contains('\0'))
            {
                throw new ArgumentException("It must not contain a zero character.", name);
            }
            return Encoding.UTF8.GetBytes(text + "\0");
        }

        /// <summary>Returns an encoded answer, or throws its failure.</summary>
        internal static byte[] Encoded(int code, Bytes answer)
        {
            byte[] bytes = Take(answer);
            return code == 0 ? bytes : throw FootpathException.Decode(code, bytes);
        }

        /// <summary>Returns an answer in JSON, or throws its failure.</summary>
        internal static string Json(int code, Bytes answer)
        {
            string text = Encoding.UTF8.GetString(Take(answer));
            if (code == 0)
            {
                return text;
            }
            string[] parts = text.Split(": ", 2);
            throw new FootpathException(code, parts[0], parts[1]);
        }

        private static byte[] Take(Bytes answer)
        {
            byte[] bytes = new byte[(int)answer.Length];
            Marshal.Copy(answer.Data, bytes, 0, bytes.Length);
            footpath_bytes_free(answer);
            return bytes;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal readonly struct Bytes
        {
            public readonly IntPtr Data;
            public readonly UIntPtr Length;
        }

        /// <summary>The runtime keeps a safe handle alive through a call, even if another thread disposes of it.</summary>
        internal sealed class NavigatorHandle : SafeHandle
        {
            internal static readonly NavigatorHandle None = new();

            public NavigatorHandle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                footpath_navigator_free(handle);
                return true;
            }
        }

        internal sealed class ActorHandle : SafeHandle
        {
            public ActorHandle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                footpath_actor_free(handle);
                return true;
            }
        }
    }
}
